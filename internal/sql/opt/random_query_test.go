package opt

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
)

// A queryWriter makes up queries over tables with the integer columns a, b and c.
// Every query that it writes has those columns too.
type queryWriter struct {
	*rand.Rand
	aliases int
	tables  []string
}

func (w *queryWriter) one(choices ...string) string { return choices[w.IntN(len(choices))] }

func (w *queryWriter) sometimes(odds int, text func() string) string {
	if w.IntN(odds) > 0 {
		return ""
	}
	return text()
}

// A scope has the aliases of a query's own tables, and of those around it.
type scope struct{ own, outer []string }

func (s scope) all() []string { return slices.Concat(s.own, s.outer) }

func (w *queryWriter) column(aliases []string) string {
	return w.one(aliases...) + "." + w.one("a", "b", "c")
}

func (w *queryWriter) constant() string { return strconv.Itoa(w.IntN(4)) }

func (w *queryWriter) value(s scope, depth int) string {
	switch choice := w.IntN(14); {
	case choice == 0:
		return fmt.Sprintf("coalesce(%s, %s)", w.column(s.all()), w.constant())
	case choice == 1:
		return fmt.Sprintf("(%s + %s)", w.column(s.own), w.column(s.all()))
	case choice == 2:
		return fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", w.condition(s, depth-1), w.column(s.own), w.constant())
	case choice == 5:
		return "chance(" + w.column(s.all()) + ")"
	case choice == 3 && depth > 0:
		return fmt.Sprintf("(SELECT %s FROM (%s) q)", w.aggregate([]string{"q"}), w.query(s.all(), depth-1))
	case choice == 4 && depth > 0:
		return fmt.Sprintf("(SELECT q.a FROM (%s) q ORDER BY q.b, q.a DESC LIMIT 1)", w.query(s.all(), depth-1))
	}
	return w.column(s.own)
}

func (w *queryWriter) aggregate(aliases []string) string {
	call := w.one("count(", "sum(", "min(", "max(") + w.one("", "", "DISTINCT ") + w.column(aliases) + ")"
	return w.one(call, call, "count(*)") + w.sometimes(5, func() string { return " FILTER (WHERE " + w.column(aliases) + " > 1)" })
}

func (w *queryWriter) condition(s scope, depth int) string {
	switch choice := w.IntN(18); {
	case choice < 3:
		return fmt.Sprintf("(%s %s %s)", w.condition(s, depth), w.one("AND", "AND", "OR"), w.condition(s, depth-1))
	case choice == 3:
		return fmt.Sprintf("NOT (%s)", w.condition(s, depth))
	case choice == 4:
		return w.value(s, depth) + w.one(" IS NULL", " IS NOT NULL", " IN (1, 2)", " IN (1, NULL)")
	case choice == 5 || choice == 17: // raises if it is ever parted from its guard
		divisor, other := w.column(s.own), w.column(s.all())
		guard := w.one(divisor+" <> 0", divisor+" > "+other, divisor+" = "+other+" AND "+other+" <> 0")
		return fmt.Sprintf("(%s IS NOT NULL AND %s IS NOT NULL AND %s AND 6 / %[1]s > 2)", divisor, other, guard)
	case choice == 6:
		shared := w.condition(s, 0)
		return fmt.Sprintf("(%s AND %s OR %s AND %s)", shared, w.condition(s, 0), shared, w.condition(s, 0))
	case choice < 9 && depth > 0:
		return fmt.Sprintf("%sEXISTS (%s)", w.one("", "NOT "), w.query(s.all(), depth-1))
	case choice < 11 && depth > 0:
		return fmt.Sprintf("%s %sIN (SELECT q.a FROM (%s) q)", w.column(s.own), w.one("", "NOT "), w.query(s.all(), depth-1))
	case choice < 14:
		return fmt.Sprintf("%s %s %s", w.value(s, depth), w.one("=", "<", ">=", "<>"), w.constant())
	}
	return fmt.Sprintf("%s %s %s", w.value(s, depth), w.one("=", "=", "=", "<=>", "<=", "<>"), w.column(s.all()))
}

func (w *queryWriter) relation(outer []string, depth int) (text, alias string) {
	if text = w.one(w.tables...); depth > 0 && w.IntN(3) == 0 {
		text = "(" + w.query(outer, depth-1) + ")"
	}
	w.aliases++
	alias = fmt.Sprint("r", w.aliases)
	return text + " " + alias, alias
}

func (w *queryWriter) from(outer []string, depth int) (string, scope) {
	text, alias := w.relation(outer, depth)
	s := scope{[]string{alias}, outer}
	for range w.IntN(depth + 2) {
		kind := w.one("", "", "", "LEFT", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI")
		right, alias := w.relation(outer, depth)
		if (kind == "" || kind == "LEFT") && depth > 0 && w.IntN(5) == 0 {
			right = "LATERAL (" + w.query(s.all(), depth-1) + ") " + alias
		}
		both := scope{append(slices.Clip(s.own), alias), outer}
		on := w.column(s.own) + w.one(" = ", " = ", " = ", " <=> ", " < ") + w.column([]string{alias})
		text += fmt.Sprintf(" %s JOIN %s ON %s", kind, right, on) + w.sometimes(3, func() string { return " AND " + w.condition(both, 0) })
		if kind != "SEMI" && kind != "ANTI" {
			s = both
		}
	}
	return text, s
}

func (w *queryWriter) query(outer []string, depth int) string {
	from, s := w.from(outer, depth)
	if w.IntN(4) > 0 {
		from += " WHERE " + w.condition(s, depth)
	}
	key, other := w.column(s.own), w.column(s.own)
	rows := func() string {
		return fmt.Sprintf("%s a, %s b, %s c FROM %s", w.value(s, depth), w.value(s, 0), w.one(key, key, w.constant()), from)
	}
	switch w.IntN(14) {
	case 0:
		return fmt.Sprintf("SELECT %s a, %s b, %s c FROM %s", w.aggregate(s.own), w.aggregate(s.own), w.aggregate(s.own), from)
	case 1, 2:
		return fmt.Sprintf("SELECT %s a, %s b, %s c FROM %s GROUP BY %s", key, w.aggregate(s.own), w.aggregate(s.own), from, w.one(key, key, "ROLLUP("+key+")"))
	case 3:
		return fmt.Sprintf("SELECT %s a, %s b, sum(%[2]s) OVER (PARTITION BY %[1]s) c FROM %[3]s", key, other, from)
	case 4:
		return fmt.Sprintf("SELECT * FROM (SELECT %s) q ORDER BY a DESC, b, c LIMIT %d OFFSET %d", rows(), w.IntN(4), w.IntN(2))
	case 5:
		return fmt.Sprintf("(SELECT %s) %s (%s)", rows(), w.one("UNION ALL", "UNION ALL", "UNION", "INTERSECT", "EXCEPT"), w.query(outer, max(depth-1, 0)))
	case 7:
		return fmt.Sprintf("SELECT x.a, count(%s) b, %s(y.c) c FROM (%s) x %s JOIN t y ON x.b = y.b GROUP BY x.a",
			w.one("*", "y.a"), w.one("min", "max", "count"), w.query(outer, max(depth-1, 0)), w.one("", "LEFT"))
	case 6:
		return "SELECT DISTINCT " + rows()
	}
	return "SELECT " + rows()
}

func randomQuery(r *rand.Rand) string {
	w := &queryWriter{Rand: r, tables: []string{"t", "u", "v"}}
	with := w.sometimes(3, func() string {
		text := "WITH shared AS (" + w.query(nil, 0) + ") "
		w.tables = []string{"t", "u", "shared"}
		return text
	})
	return with + w.query(nil, 1+w.IntN(2))
}
