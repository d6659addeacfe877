// Package csv reads delimited text.
//
// An option that is set means what it means in Spark. One that is not set never
// lets data be lost: a file is read in its one sensible way, or not at all.
//
// Package csvrow cuts lines into fields. Those become records (records.go), laid
// out as the head of their file shows (head.go). Every split starts outside quotes
// (split.go). Start with decode.go.
package csv

import (
	"github.com/iskra-engine/iskra/internal/sql/fn/notation/csvrow"
	"github.com/iskra-engine/iskra/internal/sql/source/files"
	"github.com/iskra-engine/iskra/internal/sql/source/lines"
)

// Format is a [files.Format].
type Format struct{ lines.Format[decoder] }

func (Format) Name() string { return "csv" }

type options struct {
	lines.Options
	*csvrow.Reader
	guessSep, guessEscape bool
	doubtsSpaces          bool // a quote after spaces may have been meant to open its field
	multiLine             bool
	header, inferTypes    bool
	lenient               bool

	names                  []string // of the schema, but for the corrupt-record column
	inferred               bool
	byPosition, checkNames bool
}

func parseOptions(given files.Options) (*options, error) {
	p := given.Parser()
	o := &options{
		Options:      lines.Common(p, given),
		Reader:       csvrow.NewReader(p),
		guessSep:     p.Careful && !p.Has("sep") && !p.Has("delimiter"),
		guessEscape:  p.Careful && !p.Has("escape") && !p.Has("charToEscapeQuoteEscaping") && !p.Has("unescapedQuoteHandling"),
		doubtsSpaces: p.Careful && !p.Has("ignoreLeadingWhiteSpace") && !p.Has("quote"),
		multiLine:    p.Flag("multiLine", p.Careful),
		header:       p.Flag("header", false),
		inferTypes:   p.Flag("inferSchema", false),
		lenient:      !p.Careful,
		inferred:     given.Inferred,
		byPosition:   p.Flag("enforceSchema", !p.Careful),
		checkNames:   !p.Flag("enforceSchema", true),
	}
	o.KeepEnds = true
	if o.inferred && !o.IsWhole {
		o.Corrupt = -1 // inference adds no column, so the name is from the header
	}
	if !p.Flag("columnPruning", true) {
		p.Refuse("columnPruning")
	}
	for i, f := range given.Schema {
		if i != o.Corrupt && !o.IsWhole {
			o.names = append(o.names, f.Name)
		}
	}
	return o, p.Err
}
