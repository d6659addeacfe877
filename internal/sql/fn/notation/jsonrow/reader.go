package jsonrow

import (
	"fmt"
	"strings"

	"github.com/iskra-engine/iskra/internal/sql/fn/notation"
	"github.com/iskra-engine/iskra/internal/sql/types"
)

// A Reader finds the records in some text. It is not for concurrent use.
type Reader struct {
	// Existing has, by name, the values of the columns that a record lacks.
	Existing map[string]any

	scanner
	// Verbatim keeps a value that is read as a STRING as it was written, as Spark
	// does for files. Otherwise it is written anew.
	Verbatim bool

	packer  packer
	isWhole bool // any value is a record, and goes into one VARIANT

	values                                          *notation.Values
	careful, emptyIsNull                            bool
	onlyStrings, timestamps, decimals, dropAllNulls bool

	objects  []Object
	found    []int32           // a stack: the node of each field of the objects being stored
	mismatch notation.Mismatch // the record's first
	scopes   []scope           // for a salvager
}

// An Object is a record in the text that a reader was last given.
type Object int32

// NewReader returns the reader that some options ask for, and leaves any error in them.
func NewReader(o *notation.Options, mode notation.Mode) *Reader {
	return &Reader{
		scanner: scanner{syntax: syntax{
			singleQuotes: o.Flag("allowSingleQuotes", true),
			nonNumbers:   o.Flag("allowNonNumericNumbers", true),
			leadingZeros: o.Flag("allowNumericLeadingZeros", false),
			controls:     o.Flag("allowUnquotedControlChars", false),
			anyEscape:    o.Flag("allowBackslashEscapingAnyCharacter", false),
			comments:     o.Flag("allowComments", false),
			bareNames:    o.Flag("allowUnquotedFieldNames", false),
		}},
		packer:       newPacker(o),
		isWhole:      o.SingleVariant() != nil,
		values:       o.Reader(),
		careful:      o.Careful,
		emptyIsNull:  mode == notation.Unset, // as inference takes it
		onlyStrings:  o.Flag("primitivesAsString", false),
		timestamps:   o.Flag("inferTimestamp", false),
		decimals:     o.Flag("prefersDecimal", false),
		dropAllNulls: o.Flag("dropFieldIfAllNull", false),
	}
}

// CheckType makes sure that a type can be read.
func CheckType(t *types.Type) error {
	if t.Spatial() {
		return types.Errorf("UNSUPPORTED_DATATYPE", "JSON cannot hold a %s.", t.SQL())
	}
	if !t.Nested() && !notation.CanSet(t) || t.Kind == types.KindMap && t.Fields[0].Type.Kind != types.KindString {
		return types.Unsupported("reading %s from JSON", t.SQL())
	}
	for _, f := range t.Fields {
		if err := CheckType(f.Type); err != nil {
			return err
		}
	}
	return nil
}

// Each visits the records of some text that has objects or arrays of them. If any
// is malformed, all the text is one record. Only a careful reader looks past the first value.
func (r *Reader) Each(text string, visit Visitor) (err error) {
	objects, cause := r.records(text)
	if cause != "" {
		return visit(0, text, cause)
	}
	for i := 0; i < len(objects) && err == nil; i++ {
		err = visit(objects[i], text, "")
	}
	return err
}

func (r *Reader) records(text string) (objects []Object, cause string) {
	for r.reset(text); (r.careful || len(r.nodes) == 0) && r.more(); {
		if !r.value("", 0) {
			return nil, r.problem
		}
	}
	r.objects = r.objects[:0]
	for i := int32(0); int(i) < len(r.nodes); i = r.nodes[i].end {
		if r.isWhole {
			r.objects = append(r.objects, Object(i))
			continue
		}
		first := i
		if r.nodes[i].kind == anArray {
			first++
		}
		for j := first; j < r.nodes[i].end; j = r.nodes[j].end {
			if r.objects = append(r.objects, Object(j)); r.nodes[j].kind != anObject {
				return nil, r.notAnObject(j)
			}
		}
	}
	return r.objects, ""
}

func (r *Reader) notAnObject(i int32) string {
	return fmt.Sprintf("a record must be an object, not '%.80s'", r.nodes[i].text)
}

// A Visitor is given each record: an object, or else why there is none. The text
// is what a corrupt-record column would keep.
type Visitor func(object Object, text, cause string) error

// Document visits objects and arrays of them, whatever their lines, one record at
// a time. If that fails, it also returns the line where it did.
func (r *Reader) Document(all string, visit Visitor) (line int, err error) {
	var start int // of what is at fault
	record := func() bool {
		r.more()
		r.forget()
		if start = r.at; !r.value("", 0) {
			return false
		}
		var cause string
		if r.nodes[0].kind != anObject && !r.isWhole {
			cause = r.notAnObject(0)
		}
		err = visit(0, all[start:r.at], cause)
		return err == nil
	}
	ok := true
	for r.reset(all); ok && r.more(); {
		if all[r.at] == '[' && !r.isWhole {
			ok = r.list(']', record)
		} else {
			ok = record()
		}
	}
	if !ok && err == nil {
		// No later record can be found, so the rest of the text is one that is malformed.
		err, start = visit(0, all[start:], r.problem), r.at
	}
	if err == nil {
		return 0, nil
	}
	before := all[:start]
	return 1 + strings.Count(before, "\n") + strings.Count(before, "\r") - strings.Count(before, "\r\n"), err
}

// A Start is how a line begins.
type Start uint8

// The ways in which a line begins.
const (
	Blank      Start = iota
	LoneObject       // a whole object, and nothing else
	OpenObject       // an object that may go on in the next line
	OpenArray
	Other
)

// StartOf tells how a line begins.
func (r *Reader) StartOf(line string) Start {
	if r.reset(line); !r.more() {
		return Blank
	}
	opener := line[r.at]
	switch isWhole := r.value("", 0); {
	case r.more():
	case opener == '{' && isWhole:
		return LoneObject
	case opener == '{':
		return OpenObject
	case opener == '[' && !isWhole:
		return OpenArray
	}
	return Other
}
