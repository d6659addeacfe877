package text

import (
	"testing"

	"github.com/iskra-engine/iskra/internal/sql/source/lines/linestest"
)

func TestRead(t *testing.T) {
	linestest.Run(t, Format{}, []linestest.Case{
		{Name: "line ends", Text: "\ufeffa\r\n\nb\rc", Want: "<value:string> {a} {} {b} {c}"},
		{Name: "separator", Text: "a|b\nc|", Options: "lineSep=|", Want: "<value:string> {a} {b\nc}"},
		{Name: "whole files", Text: "a\nb\n\fc", Options: "wholeText=true", Want: "<value:string> {a\nb\n} {c}"},
		{Name: "not UTF-8", Text: "a\n\xe9", Want: "error: line 2: byte 0xE9 at column 1 is not valid UTF-8. Set the option `encoding`"},
		{Name: "not a string", Text: "1", Schema: "a int", Want: "error: one column"},
	})
}
