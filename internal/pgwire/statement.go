package pgwire

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/iskra-engine/iskra/internal/serve"
	"github.com/iskra-engine/iskra/internal/sql/parse"
	"github.com/iskra-engine/iskra/internal/sql/plan/ast"
	"github.com/iskra-engine/iskra/internal/sql/query"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// An effect says what running a statement does, and so how its columns can be known.
type effect uint8

const (
	reads    effect = iota // a query, whose columns analysis gives
	inspects               // it has rows and changes nothing, so it can be run to be described
	adjusts                // it has no rows, and changes only how the session works
	writes                 // it has no rows, and changes what a rollback would have to undo
	anything               // a script, which may both write and have rows
)

// effects are by a statement's first word. Any other writes.
var effects = map[string]effect{
	"select": reads, "values": reads, "table": reads, "(": reads, "map": reads, "reduce": reads,
	"show": inspects, "describe": inspects, "desc": inspects, "explain": inspects, "list": inspects,
	"set": adjusts, "reset": adjusts, "use": adjusts, "cache": adjusts, "uncache": adjusts, "clear": adjusts, "refresh": adjusts, "declare": adjusts,
	"execute": anything, "call": anything,
}

// A statement is one that is ready to be bound.
type statement struct {
	source string // all that the client sent, of which this may be a part
	effect effect
	tag    string // that says it is complete

	// One that is not Spark's has either of these.
	own   func(p *portal) error
	ends  bool // a transaction or a part of one, so that it may follow a failure
	empty bool

	sql       string
	places    []place
	ofCatalog bool

	parameters []uint32 // their types, or zero if nothing tells
	inMonths   []int    // those of them that are wanted as intervals of years and months
	uses       []int    // the parameter of each ? in sql
	promised   []uint32 // the types of the columns with which it was last described
}

func (c *conn) prepare(source string, ts tokens, declared []uint32) (*statement, error) {
	st := &statement{source: source, parameters: slices.Clone(declared), effect: adjusts, empty: len(ts) == 0}
	for i, oid := range st.parameters {
		if oid == oidUnknown {
			st.parameters[i] = 0
		}
	}
	if st.empty {
		return st, nil
	}
	if err := c.prepareOwn(st, ts); err != nil || st.own != nil {
		return st, err
	}
	return st, c.prepareSpark(st, ts)
}

func (c *conn) prepareSpark(st *statement, ts tokens) (err error) {
	first := ts[0].name()
	if err := st.countParameters(ts); err != nil {
		return err
	}
	if st.ofCatalog = isOfCatalog(ts); st.ofCatalog {
		if ts, err = c.inSparkDialect(ts); err != nil {
			return err
		}
	}
	if err := st.spell(ts); err != nil {
		return err
	}
	effect, known := effects[first]
	switch st.effect, st.tag = effect, tagOf(ts); {
	case isScript(ts):
		st.effect, st.tag = anything, "DO"
	case first == "set" && onlyShows(st.sql):
		st.effect = inspects
	case !known:
		st.effect = writes
	}
	if first == "with" || first == "from" || slices.Contains(st.parameters, 0) {
		// An error is left for when it runs, which reports it with its place.
		parsed, err := parse.Statement(st.sql)
		if _, isQuery := parsed.(*ast.Query); isQuery || err != nil && !known && len(ts.cut("insert")) == 1 {
			st.effect = reads
		} else if first == "with" || first == "from" {
			st.tag = "INSERT"
		}
		if err == nil {
			c.inferParameters(st, parsed)
		}
	}
	return nil
}

func (st *statement) countParameters(ts tokens) error {
	for _, t := range ts {
		if t.kind != parameter {
			continue
		}
		n, err := strconv.Atoi(t.value)
		if err != nil || n < 1 || n > math.MaxUint16 {
			return errorf("42P02", "there is no parameter $%s", t.value)
		}
		st.parameters = append(st.parameters, make([]uint32, max(n-len(st.parameters), 0))...)
	}
	return nil
}

func onlyShows(set string) bool {
	parsed, _ := parse.Statement(set)
	s, ok := parsed.(*ast.Set)
	return ok && !s.HasValue
}

// tagOf names a command as PostgreSQL would. It has no count of rows, which Spark does not tell.
func tagOf(ts tokens) string {
	tag := strings.ToUpper(ts[0].value)
	if ts.take("create", "drop", "alter", "truncate") != "" {
		for ts.take("or replace", "global", "temporary", "temp", "external") != "" {
		}
		tag += " " + strings.ToUpper(ts.at(0).value)
	}
	return cString(tag)
}

// rawStringsKey would keep the escapes that [quoteText] adds.
const rawStringsKey = "spark.sql.parser.escapedStringLiterals"

// forSpark returns a statement with the values of its parameters.
func (c *conn) forSpark(st *statement, arguments []query.Argument) (serve.Statement, error) {
	s := serve.Statement{Text: st.sql, Group: uuid.NewString(), Timeout: c.statementTimeout()}
	for _, n := range st.uses {
		s.Arguments = append(s.Arguments, st.fitted(n, arguments[n]))
	}
	if strings.Contains(st.sql, `\`) && c.session.SQL.Flag(rawStringsKey) {
		return s, errorf(notSupported, "with %s, a string that has a quote or a backslash must be a parameter", rawStringsKey)
	}
	var err error
	if st.ofCatalog {
		s.Rewrite, err = c.catalogFor(st.sql)
	} else if strings.HasPrefix(st.tag, "INSERT") || mayHaveBytes(s.Text, s.Arguments) {
		s.Rewrite = func(node any) any {
			if insert, ok := node.(*ast.Insert); ok {
				return c.fitStrings(insert)
			}
			return compareBytes(node)
		}
	}
	return s, err
}

func (c *conn) describeStatement(name string) error {
	st, err := c.statement(name)
	if err != nil {
		return err
	}
	p := &portal{statement: st}
	defer p.close()
	for _, oid := range st.parameters {
		p.arguments = append(p.arguments, placeholder(oid))
	}
	var columns []types.Field
	switch st.effect {
	case reads:
		var s serve.Statement
		if s, err = c.forSpark(st, p.arguments); err == nil {
			columns, err = c.session.Columns(c.session.Context(), s)
		}
	case inspects:
		err = c.start(p)
		columns = p.columns
	}
	if err != nil {
		return located{err, st}
	}
	st.promised = append([]uint32{}, oidsOf(columns)...)
	c.send(&pgproto3.ParameterDescription{ParameterOIDs: st.parameters})
	description := descriptionOf(columns, nil)
	if rows, ok := description.(*pgproto3.RowDescription); ok && slices.Contains(st.parameters, oidNumeric) {
		for i := range rows.Fields {
			rows.Fields[i].TypeModifier = -1 // since it may depend on the digits of a parameter
		}
	}
	c.send(description)
	return nil
}
