package lines

import (
	"slices"
	"strings"

	"github.com/iskra-engine/iskra/internal/sql/source/files"
	"github.com/iskra-engine/iskra/internal/sql/types"
	"github.com/iskra-engine/iskra/internal/vfs/text"
)

// A Mode says what becomes of a malformed record.
type Mode uint8

// The modes. Unset stops at what would lose data, and at nothing else.
const (
	Unset Mode = iota
	Permissive
	DropMalformed
	FailFast
)

var modes = map[string]Mode{"PERMISSIVE": Permissive, "DROPMALFORMED": DropMalformed, "FAILFAST": FailFast}

// Options are those that the formats have in common.
type Options struct {
	Text          text.Options
	KeepEnds      bool // tell LF, CRLF and CR apart
	Mode          Mode
	CorruptColumn string
	Corrupt       int // the field that keeps malformed records, or -1
}

// AcceptsText reports whether an option is about how bytes become lines.
func AcceptsText(key string) bool {
	return key == "encoding" || key == "charset" || key == "linesep" || key == "compression"
}

// Accepts reports whether an option is one that both CSV and JSON have.
func Accepts(key, value string) bool {
	switch key {
	case "mode", "columnnameofcorruptrecord", "multiline", "dateformat", "timestampformat", "timestampntzformat":
		return true
	case "locale":
		return strings.EqualFold(value, "en-US")
	case "samplingratio":
		ratio, ok := types.ParseFloat(value, 64)
		return ok && ratio == 1
	}
	return AcceptsText(key)
}

// A Parser reads options and remembers an error, so that callers check once.
type Parser struct {
	files.Options
	Err error
}

// Has reports whether an option is set.
func (p *Parser) Has(key string) bool {
	_, given := p.Values[strings.ToLower(key)]
	return given
}

// Text returns an option as it was given.
func (p *Parser) Text(key, otherwise string) string {
	if p.Has(key) {
		return p.Values[strings.ToLower(key)]
	}
	return otherwise
}

// Flag returns an option that is true or false.
func (p *Parser) Flag(key string, otherwise bool) bool {
	value, err := p.Bool(key, otherwise)
	if err != nil {
		p.Err = err
	}
	return value
}

// Require fails, saying what an option must be, unless ok.
func (p *Parser) Require(ok bool, key, what string) {
	if !ok {
		p.Err = types.Errorf("INVALID_OPTIONS", "The option `%s` must be %s, not '%s'.", key, what, p.Text(key, ""))
	}
}

// Common returns the options that the formats have in common.
func (p *Parser) Common() Options {
	o := Options{
		Text:          text.Options{Encoding: p.Text("encoding", p.Text("charset", "")), Delimiter: p.Text("lineSep", "")},
		Mode:          modes[strings.ToUpper(p.Text("mode", ""))],
		CorruptColumn: p.Text("columnNameOfCorruptRecord", "_corrupt_record"),
	}
	p.Require(o.Mode != Unset || !p.Has("mode"), "mode", "PERMISSIVE, DROPMALFORMED or FAILFAST")
	p.Require(o.Text.Delimiter != "" || !p.Has("lineSep"), "lineSep", "some text")
	if err := o.Text.Validate(); err != nil {
		p.Err = types.Errorf("INVALID_OPTIONS", "The option `encoding` or `lineSep` cannot be used: %v.", err)
	}
	o.Corrupt = slices.IndexFunc(p.Schema, func(f types.Field) bool { return f.Name == o.CorruptColumn })
	if p.Inferred && o.Mode != Permissive && !p.Has("columnNameOfCorruptRecord") {
		o.Corrupt = -1 // the files have such a column
	}
	if o.Corrupt >= 0 && p.Schema[o.Corrupt].Type.Kind != types.KindString {
		p.Err = types.Errorf("INVALID_CORRUPT_RECORD_TYPE", "The column `%s` keeps malformed records, so it must be a STRING.", o.CorruptColumn)
	}
	if o.Corrupt >= 0 && o.Mode == Unset {
		o.Mode = Permissive
	}
	return o
}

func (o Options) reading() text.Options {
	if o.KeepEnds && o.Text.Delimiter == "" {
		o.Text.Delimiter = "\n"
	}
	return o.Text
}

// Refuse returns the error for a malformed record, or nil if the mode allows it.
func (o Options) Refuse(f *Fault) error {
	switch o.Mode {
	case Unset:
		return &Fault{f.Cause + ". To read on, set the option `mode` to PERMISSIVE or DROPMALFORMED", f.Back}
	case FailFast:
		return f
	}
	return nil
}
