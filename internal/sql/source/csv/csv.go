// Package csv reads delimited text.
//
// An option that is set means what it means in Spark. One that is not set never
// lets data be lost: a file is read in its one sensible way, or not at all.
//
// Lines become fields (scanner.go) and records (records.go), laid out as the head
// of their file shows (head.go). Every split starts outside quotes (split.go).
// Start with decode.go.
package csv

import (
	"context"
	"strings"

	"github.com/iskra-engine/iskra/internal/sql/source"
	"github.com/iskra-engine/iskra/internal/sql/source/files"
	"github.com/iskra-engine/iskra/internal/sql/source/lines"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// Format is a [files.Format].
type Format struct{}

func (Format) Name() string { return "csv" }

func (Format) Accepts(key, value string) bool {
	switch key {
	case "sep", "delimiter", "quote", "escape", "comment", "header", "inferschema", "preferdate", "enforceschema",
		"ignoreleadingwhitespace", "ignoretrailingwhitespace", "nullvalue", "emptyvalue", "nanvalue", "positiveinf", "negativeinf",
		"quoteall", "escapequotes": // the last two are only for writing
		return true
	case "unescapedquotehandling":
		return strings.EqualFold(value, "STOP_AT_DELIMITER")
	case "maxcharspercolumn":
		return value == "-1"
	}
	return lines.Accepts(key, value)
}

func (Format) Statistics(_ context.Context, in files.Input) (source.Statistics, error) {
	return lines.Statistics(in), nil
}

func (Format) Plan(ctx context.Context, in files.Input, r source.Request) (source.Scan, error) {
	for _, f := range in.Schema {
		if f.Type.Nested() {
			return nil, types.Errorf("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "CSV cannot hold the column `%s` of type %s.", f.Name, f.Type.SQL())
		} else if !lines.CanSet(f.Type) {
			return nil, types.Unsupported("reading %s from CSV", f.Type.SQL())
		}
	}
	o, err := parseOptions(in.Options)
	if err != nil {
		return nil, err
	}
	splits, err := o.splits(ctx, in.Files, r.Cores)
	return &lines.Scan{Request: r, Parts: splits, Decoder: decoder{in.Options}}, err
}

type options struct {
	lines.Options
	dialect           // sep is empty if each file is to show it
	values            *lines.Values
	guessEscape       bool
	multiLine         bool
	comment           string
	header            bool
	inferTypes, dates bool
	null, empty       string
	specials          map[string]string // the user's words for NaN and the infinities

	names                  []string // of the schema, but for the corrupt-record column
	inferred               bool
	byPosition, checkNames bool
}

func parseOptions(given files.Options) (*options, error) {
	p := lines.Parser{Options: given}
	char := func(key, otherwise string) string {
		s := p.Text(key, otherwise)
		p.Require(len(s) <= 1, key, "one ASCII character")
		return strings.Trim(s, "\x00")
	}
	o := &options{
		Options: p.Common(),
		dialect: dialect{
			sep:          strings.NewReplacer(`\t`, "\t", `\\`, `\`, `\u0000`, "\x00").Replace(p.Text("sep", p.Text("delimiter", ""))),
			quote:        char("quote", `"`),
			escape:       char("escape", `\`),
			trimLeading:  p.Flag("ignoreLeadingWhiteSpace", false),
			trimTrailing: p.Flag("ignoreTrailingWhiteSpace", false),
		},
		values:      p.Formats(),
		guessEscape: !p.Has("escape"),
		multiLine:   p.Flag("multiLine", true),
		comment:     char("comment", ""),
		header:      p.Flag("header", false),
		inferTypes:  p.Flag("inferSchema", false),
		dates:       p.Flag("preferDate", true),
		null:        p.Text("nullValue", ""),
		empty:       p.Text("emptyValue", ""),
		specials:    map[string]string{},
		inferred:    given.Inferred,
		byPosition:  p.Flag("enforceSchema", false),
		checkNames:  !p.Flag("enforceSchema", true),
	}
	o.KeepEnds = true
	if o.inferred {
		o.Corrupt = -1 // inference adds no column, so the name is from the header
	}
	p.Require(o.sep != "" || !p.Has("sep") && !p.Has("delimiter"), "sep", "some text")
	p.Require(o.sep == `\` || !strings.Contains(o.sep, `\`), "sep", `free of escapes other than \t and \\`)
	for key, meaning := range map[string]string{"nanValue": "NaN", "positiveInf": "Inf", "negativeInf": "-Inf"} {
		if p.Has(key) {
			o.specials[p.Text(key, "")] = meaning
		}
	}
	for i, f := range given.Schema {
		if i != o.Corrupt {
			o.names = append(o.names, f.Name)
		}
	}
	return o, p.Err
}
