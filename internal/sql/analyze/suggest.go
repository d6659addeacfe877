package analyze

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/iskra-engine/iskra/internal/sql/plan/ast"
)

const maxSuggestions = 5

func onePart(name string) []string { return []string{name} }

func quoted(parts ...string) string {
	return strings.Join(mapped(parts, func(part string) string { return "`" + strings.ReplaceAll(part, "`", "``") + "`" }), ".")
}

func quotedList(names [][]string) string {
	return "[" + strings.Join(mapped(names, func(name []string) string { return quoted(name...) }), ", ") + "]"
}

func (at attribute) fullName() []string {
	if slices.Equal(at.qualifier, onePart(ast.Anonymous)) {
		return onePart(at.Name)
	}
	return append(slices.Clip(at.qualifier), at.Name)
}

func namesOf(attributes []attribute, qualified bool) [][]string {
	return mapped(attributes, func(at attribute) []string { return either(qualified, at.fullName(), onePart(at.Name)) })
}

// suggest returns a sentence that offers the known names most like a wrong one,
// or nothing if none is known.
func suggest(wrong []string, known [][]string) string {
	target := []rune(strings.ToLower(quoted(wrong...)))
	distances := map[string]int{}
	for _, name := range known {
		if text := quoted(name...); len(name) > 0 {
			distances[text] = editDistance(target, []rune(strings.ToLower(text)))
		}
	}
	if len(distances) == 0 {
		return ""
	}
	names := slices.SortedFunc(maps.Keys(distances), func(x, y string) int { return cmp.Or(distances[x]-distances[y], cmp.Compare(x, y)) })
	return " Did you mean one of [" + strings.Join(names[:min(len(names), maxSuggestions)], ", ") + "]?"
}

func editDistance(x, y []rune) int {
	row := indexes(len(y) + 1)
	for i := range x {
		diagonal := row[0]
		row[0]++
		for j := range y {
			diagonal, row[j+1] = row[j+1], min(row[j]+1, row[j+1]+1, diagonal+either(x[i] == y[j], 0, 1))
		}
	}
	return row[len(y)]
}
