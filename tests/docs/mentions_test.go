package docs

import (
	"slices"
	"strings"
)

// A mention is a line that names a property.
type mention struct {
	key       string
	page      *page
	line      line
	heads     bool   // it is in the first cell of a row
	byDefault string // what that row gives it under Default
	place     int    // of the key among the row's
}

// weight is greatest for the line that a reader should be sent to.
func (m mention) weight() int {
	switch {
	case m.byDefault != "":
		return 3
	case strings.Contains(m.line.text, "| See ["):
		return 0
	case m.heads:
		return 2
	}
	return 1
}

func cellsOf(row string) []string { return strings.Split(row, "|") }

// defaultIn returns what a cell says of one of its row's keys, if that is beyond doubt.
func defaultIn(cell string, place, keys int) string {
	values := strings.Split(cell, ", ")
	switch {
	case keys == 1, len(values) == 1 && !plainValue.MatchString(cell): // words are for all the keys
		return cell
	case len(values) == keys && !strings.Contains(cell, ";"):
		return values[place]
	}
	return ""
}

func spansIn(text string) (spans []string) {
	for _, match := range codeSpan.FindAllStringSubmatch(text, -1) {
		name, _, _ := strings.Cut(match[1]+match[2], "=")
		spans = append(spans, strings.TrimSuffix(strings.TrimSpace(name), "*"))
	}
	return spans
}

// mentionsIn understands how pages shorten keys: after a prefix that the page gives, such
// as `spark.sql.`, or after the start of an earlier key on the line.
func mentionsIn(p *page, isKey func(string) bool) (mentions []mention) {
	var prefixes []string
	hasDefaults := false
	for _, l := range p.prose {
		cells := cellsOf(l.text)
		isRow := len(cells) > 2 && cells[0] == ""
		hasDefaults = isRow && (hasDefaults || cells[2] == " Default ")
		spans, heads := spansIn(l.text), 0
		if isRow {
			heads = len(spansIn(cells[1]))
		}
		var nearby []string // prefixes that hold for this line
		for i, span := range spans {
			if strings.HasSuffix(span, ".") && strings.HasPrefix(span, "spark.") && span != "spark." {
				prefixes = append(prefixes, span)
			} else if strings.HasSuffix(span, ".") {
				for _, prefix := range prefixes {
					nearby = append(nearby, prefix+span)
				}
			}
			for _, prefix := range slices.Backward(slices.Concat(prefixes, nearby, []string{""})) {
				key := prefix + strings.TrimPrefix(span, ".")
				if !isKey(key) {
					continue
				}
				m := mention{key: key, page: p, line: l, heads: i < heads}
				if m.heads && hasDefaults {
					m.byDefault, m.place = defaultIn(strings.TrimSpace(cells[2]), i, heads), i
				}
				mentions = append(mentions, m)
				for words, n := strings.Split(key, "."), 2; n <= len(words); n++ {
					nearby = append(nearby, strings.Join(words[:n], ".")+".")
				}
				break
			}
		}
	}
	return mentions
}
