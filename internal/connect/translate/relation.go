package translate

import (
	"github.com/iskra-engine/iskra/internal/connect/pb"
	"github.com/iskra-engine/iskra/internal/sql/plan/ast"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// relation translates a relation.
func (t *translator) relation(m *pb.Relation) (_ ast.Relation, err error) {
	defer recoverFailure(&err)
	return t.input(m), nil
}

func (t *translator) input(m *pb.Relation) ast.Relation {
	if m.GetRelType() == nil {
		panic(unknownCase("relation", m, "rel_type"))
	}
	r := t.maybeNamed(m)
	if m.Common == nil || m.Common.PlanId == nil {
		return r
	}
	return &ast.Tagged{Input: r, PlanID: planID(m.Common.PlanId)}
}

func (t *translator) untagged(m *pb.Relation) ast.Relation {
	switch r := m.RelType.(type) {
	case *pb.Relation_Project:
		if r.Project.Input == nil {
			return &ast.Project{Input: &ast.OneRow{}, Exprs: t.exprs(r.Project.Expressions)}
		}
		return &ast.Project{Input: t.input(r.Project.Input), Exprs: t.exprs(r.Project.Expressions)}
	case *pb.Relation_Filter:
		return &ast.Filter{Input: t.input(r.Filter.Input), Condition: t.maybeOfRow(r.Filter.Condition)}
	case *pb.Relation_Range:
		return rangeOf(r.Range)
	case *pb.Relation_UnresolvedTableValuedFunction:
		return &ast.TableFunction{Name: must(nameParts(r.UnresolvedTableValuedFunction.FunctionName)), Args: t.exprs(r.UnresolvedTableValuedFunction.Arguments)}
	case *pb.Relation_SubqueryAlias:
		return &ast.Alias{Input: t.input(r.SubqueryAlias.Input), Name: r.SubqueryAlias.Alias}
	case *pb.Relation_WithRelations:
		return t.withRelations(m)
	case *pb.Relation_Hint:
		return &ast.Hint{Input: t.input(r.Hint.Input), Name: r.Hint.Name, Args: t.exprs(r.Hint.Parameters)}

	case *pb.Relation_Sort:
		return t.sort(r.Sort)
	case *pb.Relation_Limit:
		return &ast.Limit{Input: t.input(r.Limit.Input), Count: intLiteral(r.Limit.Limit)}
	case *pb.Relation_Offset:
		return &ast.Limit{Input: t.input(r.Offset.Input), Offset: intLiteral(r.Offset.Offset)}
	case *pb.Relation_Tail:
		return t.tail(r.Tail)
	case *pb.Relation_Sample:
		return t.sample(r.Sample)
	case *pb.Relation_Repartition:
		return &ast.Repartition{Input: t.input(r.Repartition.Input), Partitions: partitionCount(&r.Repartition.NumPartitions), Coalesce: !r.Repartition.GetShuffle()}
	case *pb.Relation_RepartitionByExpression:
		return t.repartition(r.RepartitionByExpression)

	case *pb.Relation_WithColumns:
		return t.withColumns(r.WithColumns)
	case *pb.Relation_WithColumnsRenamed:
		return t.renamed(r.WithColumnsRenamed)
	case *pb.Relation_ToDf:
		return t.toDF(r.ToDf)
	case *pb.Relation_ToSchema:
		return t.toSchema(r.ToSchema)
	case *pb.Relation_Drop:
		return &ast.Drop{Input: t.input(r.Drop.Input), Names: r.Drop.ColumnNames, Columns: t.exprs(r.Drop.Columns)}

	case *pb.Relation_Join:
		return t.join(r.Join)
	case *pb.Relation_LateralJoin:
		j := r.LateralJoin
		return &ast.Join{Kind: joinKind(j.JoinType), Left: t.input(j.Left), Right: t.input(j.Right), On: t.optionalExpr(j.JoinCondition), Lateral: true}
	case *pb.Relation_Zip:
		return &ast.Zip{Left: t.input(r.Zip.Left), Right: t.input(r.Zip.Right)}
	case *pb.Relation_SetOp:
		return t.setOperation(r.SetOp)

	case *pb.Relation_Aggregate:
		return t.aggregate(m)
	case *pb.Relation_Deduplicate:
		return t.deduplicate(r.Deduplicate)
	case *pb.Relation_Unpivot:
		return t.unpivot(r.Unpivot)
	case *pb.Relation_Transpose:
		return t.transpose(r.Transpose)
	case *pb.Relation_AsOfJoin:
		return t.asOfJoin(r.AsOfJoin)
	case *pb.Relation_NearestByJoin:
		return t.nearestByJoin(r.NearestByJoin)

	case *pb.Relation_MapPartitions:
		return t.mapPartitions(r.MapPartitions)
	case *pb.Relation_GroupMap:
		return t.groupMap(r.GroupMap)
	case *pb.Relation_CoGroupMap:
		return t.cogroupMap(r.CoGroupMap)
	case *pb.Relation_CommonInlineUserDefinedTableFunction:
		f := r.CommonInlineUserDefinedTableFunction
		return &ast.TableFunction{Name: []string{f.FunctionName}, User: t.tableFunction(f), Args: t.exprs(f.Arguments)}
	}
	return must(t.derived(m))
}

func intLiteral(i int32) *ast.Literal { return &ast.Literal{Type: types.Int, Value: i} }

func rangeOf(m *pb.Range) ast.Relation {
	numbers := []int64{m.GetStart(), m.End, m.Step}
	if m.NumPartitions != nil {
		numbers = append(numbers, int64(*m.NumPartitions))
	}
	return &ast.TableFunction{Name: []string{"range"}, Args: each(numbers, func(n int64) ast.Expr { return &ast.Literal{Type: types.Long, Value: n} })}
}

// withRelations lets subqueries find their references by id. SQL text finds them by name.
func (t *translator) withRelations(m *pb.Relation) ast.Relation {
	with := m.GetWithRelations()
	for _, reference := range with.References {
		t.subqueries[reference.GetCommon().GetPlanId()] = reference
	}
	if with.Root.GetSql() != nil {
		return must(t.sqlRelation(m))
	}
	return t.input(with.Root)
}
