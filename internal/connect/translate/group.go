package translate

import (
	"slices"
	"strconv"

	"google.golang.org/protobuf/proto"

	"github.com/iskra-engine/iskra/internal/connect/pb"
	"github.com/iskra-engine/iskra/internal/jvmudf"
	"github.com/iskra-engine/iskra/internal/sql/plan/ast"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

func (t *translator) aggregate(r *pb.Relation) ast.Relation {
	m := r.GetAggregate()
	if m.GroupType == pb.Aggregate_GROUP_TYPE_GROUPBY && len(m.GroupingExpressions) > 0 && rowFunction(m.GroupingExpressions[0]) != nil {
		return t.typedAggregate(m)
	} else if f := reducer(m); f != nil {
		return reduced(t.input(m.Input), ofRow(f, jvmudf.Aggregate))
	}
	input, keys, aggregates := t.input(m.Input), t.exprs(m.GroupingExpressions), t.exprs(m.AggregateExpressions)
	a := &ast.Aggregate{Input: input, Exprs: slices.Concat(keys, aggregates), Groups: each(keys, ordinal)}
	sets := &ast.GroupingSets{Exprs: a.Groups}
	switch m.GroupType {
	case pb.Aggregate_GROUP_TYPE_GROUPBY:
		return a
	case pb.Aggregate_GROUP_TYPE_PIVOT:
		return t.pivot(r, &ast.Pivot{Input: input, Groups: keys, Aggregates: aggregates})
	case pb.Aggregate_GROUP_TYPE_ROLLUP:
		all := make([]int, len(keys))
		for i := range all {
			all[i] = i
		}
		for n := len(keys); n >= 0; n-- {
			sets.Sets = append(sets.Sets, all[:n])
		}
	case pb.Aggregate_GROUP_TYPE_CUBE:
		sets.Sets = subsets(len(keys))
	case pb.Aggregate_GROUP_TYPE_GROUPING_SETS:
		sets.Closed = len(keys)
		sets.Sets = each(m.GroupingSets, func(set *pb.Aggregate_GroupingSets) []int {
			return each(set.GroupingSet, func(e *pb.Expression) int {
				if i := slices.IndexFunc(m.GroupingExpressions, func(key *pb.Expression) bool { return proto.Equal(key, e) }); i >= 0 {
					return i
				}
				sets.Exprs = append(sets.Exprs, t.expr(e))
				return len(sets.Exprs) - 1
			})
		})
	default:
		panic(malformed("There is no kind of grouping %d.", m.GroupType))
	}
	a.Groups = []ast.Expr{sets}
	return a
}

func subsets(n int) [][]int {
	const most = 16
	if n > most {
		panic(refusal("GROUPING_SIZE_LIMIT_EXCEEDED", "A cube can have at most %d keys.", most))
	}
	sets := make([][]int, 1<<n)
	for missing := range sets {
		for i := range n {
			if missing>>(n-1-i)&1 == 0 {
				sets[missing] = append(sets[missing], i)
			}
		}
	}
	return sets
}

// pivot runs a query for its values, if it is given none.
func (t *translator) pivot(r *pb.Relation, p *ast.Pivot) ast.Relation {
	m := r.GetAggregate().GetPivot()
	p.Columns = []ast.Expr{t.expr(m.GetCol())}
	p.Values = each(m.Values, func(v *pb.Expression_Literal) ast.Expr { return literalOf(v) })
	if len(p.Values) == 0 {
		distinct := &ast.Distinct{Input: &ast.Project{Input: p.Input, Exprs: p.Columns}}
		for _, row := range must(oncePerFrame(&t.held.tables, tablesLimit, r, func() ([][]*ast.Literal, int, error) {
			rows := t.fewRows(distinct, "spark.sql.pivotMaxValues", 10000, "_LEGACY_ERROR_TEMP_1324")
			return rows, len(rows) * entryBytes, nil
		})) {
			p.Values = append(p.Values, row[0])
		}
	}
	return p
}

// fewRows runs a relation whose rows are to be columns, in the order of its first.
func (t *translator) fewRows(r ast.Relation, property string, most int32, tooMany string) (rows [][]*ast.Literal) {
	if text, ok := t.sql.Property(property); ok {
		n, err := strconv.ParseUint(text, 10, 30)
		if most = int32(n); err != nil {
			panic(refusal("INVALID_CONF_VALUE.TYPE_MISMATCH", "%s must be a count, but is %q.", property, text))
		}
	}
	sorted := &ast.Sort{Input: r, Keys: []ast.SortKey{{Expr: &ast.Ordinal{Position: 1}, NullsFirst: true}}}
	result := must(t.action.Execute(&ast.Query{Relation: &ast.Limit{Input: sorted, Count: intLiteral(most + 1)}}))
	for _, b := range result.Batches {
		for i := range b.Len {
			row := make([]*ast.Literal, len(result.Columns))
			for c, f := range result.Columns {
				row[c] = &ast.Literal{Type: f.Type, Value: b.Columns[c].Get(i)}
			}
			rows = append(rows, row)
		}
	}
	if len(rows) > int(most) {
		panic(refusal(tooMany, "More than %d values of `%s` would become columns. If that is meant, raise %s.", most, result.Columns[0].Name, property))
	}
	return rows
}

func (t *translator) unpivot(m *pb.Unpivot) ast.Relation {
	u := &ast.Unpivot{Input: t.input(m.Input), Kept: t.exprs(m.Ids), NameColumn: m.VariableColumnName, ValueColumns: []string{m.ValueColumnName}, IncludeNulls: true}
	if m.Values != nil {
		u.Groups = each(m.Values.Values, func(e *pb.Expression) ast.UnpivotGroup { return ast.UnpivotGroup{Columns: []ast.Expr{t.expr(e)}} })
	}
	return u
}

// transpose runs its input, since the rows decide the columns.
func (t *translator) transpose(m *pb.Transpose) ast.Relation {
	if len(m.IndexColumns) > 1 {
		panic(refusal("TRANSPOSE_INVALID_INDEX_COLUMN", "A transpose has one index column, not %d.", len(m.IndexColumns)))
	}
	const indexName = "\x00index"
	given := t.exprs(m.IndexColumns)
	var rest []types.Field
	var common *types.Type
	cells := ast.Derive(t.input(m.Input), func(in *ast.Input) (ast.Relation, error) {
		if len(in.Fields) == 0 {
			return nil, types.Errorf("TRANSPOSE_INVALID_INDEX_COLUMN", "A transpose needs a column.")
		}
		index := append(given, in.Column(0))[0]
		return ast.Derive(&ast.Drop{Input: withColumn(in, indexName, index), Columns: []ast.Expr{index}}, func(in *ast.Input) (ast.Relation, error) {
			last := len(in.Fields) - 1
			if in.Fields[last].Type.Nested() {
				return nil, types.Errorf("TRANSPOSE_INVALID_INDEX_COLUMN", "The index of a transpose cannot be %s.", in.Fields[last].Type.SQL())
			}
			rest, common = in.Fields[:last], types.Null
			for _, f := range rest {
				wider := (types.Coercion{}).Common(common, f.Type)
				if wider == nil || common.Kind != types.KindNull && f.Type.Kind != types.KindNull && (common.Kind == types.KindString) != (f.Type.Kind == types.KindString) {
					return nil, types.Errorf("TRANSPOSE_NO_LEAST_COMMON_TYPE", "The columns of a transpose need a common type, but have %s and %s.", common.SQL(), f.Type.SQL())
				}
				common = wider
			}
			columns := []ast.Expr{in.Column(last), &ast.Cast{Expr: in.Column(last), Type: types.String}}
			for i := range rest {
				columns = append(columns, &ast.Cast{Expr: in.Column(i), Type: common})
			}
			return &ast.Project{Input: &ast.Filter{Input: in, Condition: operator("isnotnull", in.Column(last))}, Exprs: columns}, nil
		}), nil
	})
	rows := t.fewRows(cells, "spark.sql.transposeMaxValues", 500, "TRANSPOSE_EXCEED_ROW_LIMIT")
	return transposed(rows, rest, common)
}

// transposed takes rows of an index, its text, and a cell for each of fields.
func transposed(rows [][]*ast.Literal, fields []types.Field, common *types.Type) ast.Relation {
	names := []string{"key"}
	blank := []ast.Expr{&ast.Literal{Type: types.String, Value: ""}}
	for _, row := range rows {
		names, blank = append(names, row[1].Value.(string)), append(blank, &ast.Literal{Type: common})
	}
	values := &ast.Values{Rows: [][]ast.Expr{blank}} // which settles the schema, and is skipped
	for i, f := range fields {
		values.Rows = append(values.Rows, append([]ast.Expr{&ast.Literal{Type: types.String, Value: f.Name}},
			each(rows, func(row []*ast.Literal) ast.Expr { return row[2+i] })...))
	}
	return &ast.Alias{Input: &ast.Limit{Input: values, Offset: intLiteral(1)}, Name: ast.Anonymous, Columns: names}
}

func (t *translator) deduplicate(m *pb.Deduplicate) ast.Relation {
	return &ast.Deduplicate{Input: t.input(m.Input), Names: m.ColumnNames, All: m.GetAllColumnsAsKeys(), WithinWatermark: m.GetWithinWatermark()}
}
