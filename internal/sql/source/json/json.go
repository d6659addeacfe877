// Package json reads files of JSON objects: one on each line, or spread over many.
//
// Text becomes a flat list of nodes (scanner.go), which are records (records.go)
// to take a schema from (infer.go) or to store in vectors. Only a file with a
// record on each line is cut into splits. Start with decode.go.
package json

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

func (Format) Name() string { return "json" }

func (Format) Accepts(key, value string) bool {
	switch key {
	case "primitivesasstring", "infertimestamp", "dropfieldifallnull", "allowsinglequotes", "allownonnumericnumbers",
		"allownumericleadingzeros", "allowunquotedcontrolchars", "allowbackslashescapinganycharacter",
		"inferschema", "header", "ignorenullfields": // which mean nothing to Spark's reader either
		return true
	case "prefersdecimal", "allowcomments", "allowunquotedfieldnames":
		return strings.EqualFold(value, "false")
	}
	return lines.Accepts(key, value)
}

func (Format) Statistics(_ context.Context, in files.Input) (source.Statistics, error) {
	return lines.Statistics(in), nil
}

func (Format) Plan(ctx context.Context, in files.Input, r source.Request) (source.Scan, error) {
	if err := checkType(types.Struct(in.Schema...)); err != nil {
		return nil, err
	}
	o, err := parseOptions(in.Options)
	if err != nil {
		return nil, err
	}
	splits, err := o.splits(ctx, in.Files, r.Cores)
	return &lines.Scan{Request: r, Parts: splits, Decoder: decoder{in.Options}}, err
}

func checkType(t *types.Type) error {
	if !t.Nested() && !lines.CanSet(t) || t.Kind == types.KindMap && t.Fields[0].Type.Kind != types.KindString {
		return types.Unsupported("reading %s from JSON", t.SQL())
	}
	for _, f := range t.Fields {
		if err := checkType(f.Type); err != nil {
			return err
		}
	}
	return nil
}

type options struct {
	lines.Options
	syntax
	values                                *lines.Values
	multiLine, guessLayout                bool
	onlyStrings, timestamps, dropAllNulls bool
}

func parseOptions(given files.Options) (*options, error) {
	p := lines.Parser{Options: given}
	o := &options{
		Options: p.Common(),
		syntax: syntax{
			singleQuotes: p.Flag("allowSingleQuotes", true),
			nonNumbers:   p.Flag("allowNonNumericNumbers", true),
			leadingZeros: p.Flag("allowNumericLeadingZeros", false),
			controls:     p.Flag("allowUnquotedControlChars", false),
			anyEscape:    p.Flag("allowBackslashEscapingAnyCharacter", false),
		},
		values:       p.Formats(),
		multiLine:    p.Flag("multiLine", false),
		guessLayout:  !p.Has("multiLine"),
		onlyStrings:  p.Flag("primitivesAsString", false),
		timestamps:   p.Flag("inferTimestamp", false),
		dropAllNulls: p.Flag("dropFieldIfAllNull", false),
	}
	if o.Mode == lines.Unset && given.Schema == nil && p.Has("columnNameOfCorruptRecord") {
		o.Mode = lines.Permissive
	}
	return o, p.Err
}
