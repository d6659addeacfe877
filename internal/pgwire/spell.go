package pgwire

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/iskra-engine/iskra/internal/sql/catalog/meta"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// A place is where a token is in Spark's text, and in the client's.
type place struct{ sql, source int }

// sparkEscapes keep a string's value from Spark's escapes, and from its ${variables}.
var sparkEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`, `${`, `$\{`)

func quoteText(value string) string { return "'" + sparkEscapes.Replace(value) + "'" }

// ownTypes are those of PostgreSQL's that drivers write in casts and new tables, and that Spark lacks.
var ownTypes = map[string]string{
	"bool": "BOOLEAN", "int2": "SMALLINT", "int4": "INT", "int8": "BIGINT", "oid": "BIGINT", "float4": "FLOAT", "float8": "DOUBLE",
	"text": "STRING", "name": "STRING", "varchar": "STRING", "bpchar": "STRING", "bytea": "BINARY", "timestamptz": "TIMESTAMP",
}

// exactCasts are those that would change a value if Spark made them: its DECIMAL has no
// fraction, and its BINARY has the bytes of the text.
var exactCasts = map[string]uint32{"numeric": oidNumeric, "bytea": oidBytea}

// spell writes the statement for Spark's parser, with a ? for each use of a parameter.
func (st *statement) spell(ts tokens) error {
	var sql []byte
	declared := columnTypes(ts)
	for i := 0; i < len(ts); i++ {
		t := ts[i]
		// Nothing that was apart may come together, and no string may take a prefix.
		if i > 0 && (ts[i-1].end != t.start || t.kind == text && ts[i-1].kind == word || t.kind == quoted && ts[i-1].kind == quoted) {
			sql = append(sql, ' ')
		}
		st.places = append(st.places, place{len(sql), t.start})
		var exact uint32
		if ts.has(i+1, "::") && !ts.has(i+3, "(") {
			exact = exactCasts[ts.at(i+2).name()]
		}
		spelt, isType := t.value, ts.has(i-1, "::") || declared[i]
		switch {
		case ts.qualifies(i, temporarySchema) || ts.qualifies(i, meta.Catalog) && ts.qualifies(i+2, temporarySchema):
			spelt, i = "", i+1 // Spark's temporary views are in no database
		case t.kind == quoted:
			if strings.Contains(t.value, "${") { // for which Spark has no escape
				return errorf(notSupported, "a quoted name cannot have ${ in it")
			}
			spelt = "`" + strings.ReplaceAll(t.value, "`", "``") + "`"
		case t.kind == text && exact != 0:
			argument, err := decodeText(exact, t.value, nil)
			if err != nil {
				return err
			}
			if spelt, i = types.Literal(argument.Type, argument.Value), i+2; exact == oidNumeric {
				spelt = "(" + strings.TrimSuffix(spelt, "BD") + "BD)"
			}
		case t.kind == text:
			spelt = quoteText(t.value)
		case t.kind == parameter:
			n, _ := strconv.Atoi(t.value) // which has been counted
			if oid := &st.parameters[n-1]; exact != 0 && cmp.Or(*oid, exact) == exact {
				*oid, i = exact, i+2
			}
			spelt, st.uses = "?", append(st.uses, n-1)
		case t.is("?"):
			return errorf(syntaxError, "a parameter is written $1, and not ?")
		case isType && ts.has(i, "double", "precision"):
			i++
		case isType && t.kind == word && !ts.has(i+1, "("):
			spelt = cmp.Or(ownTypes[t.name()], spelt)
		}
		sql = append(sql, spelt...)
	}
	st.sql = string(sql)
	return nil
}

// columnTypes returns where the type of each column starts, if the tokens are a CREATE TABLE.
func columnTypes(ts tokens) map[int]bool {
	if !ts.has(0, "create") {
		return nil
	}
	rest := ts[1:]
	rest.take("or replace")
	if rest.take("table", "external table", "temporary table") == "" {
		return nil
	}
	rest.take("if not exists")
	i := len(ts) - len(rest) + 1
	for ts.has(i, ".") {
		i += 2
	}
	starts := map[int]bool{}
	for depth := 0; i < len(ts) && (depth > 0 || len(starts) == 0 && ts[i].is("(")); i++ {
		if ts[i].is("(") {
			depth++
		} else if ts[i].is(")") {
			depth--
		}
		if depth == 1 && (ts[i].is("(") || ts[i].is(",")) {
			starts[i+2] = !ts.has(i+1, "constraint")
		}
	}
	return starts
}

// sourceOffset returns where the client wrote the token that is at an offset of Spark's text.
func (st *statement) sourceOffset(offset int) int {
	after, _ := slices.BinarySearchFunc(st.places, offset+1, func(p place, offset int) int { return cmp.Compare(p.sql, offset) })
	return st.places[max(after-1, 0)].source
}
