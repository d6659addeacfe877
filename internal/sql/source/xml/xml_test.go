package xml

import (
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/internal/sql/fn/notation/xmltree"
	"github.com/iskra-engine/iskra/internal/sql/source/lines/linestest"
)

// What Spark does is recorded in tests/sql. These are the faults and the differences.
func TestFaultsAndRefusals(t *testing.T) {
	const r = "rowTag=r "
	linestest.Run(t, Format{}, []linestest.Case{
		{Name: "no rowTag", Text: "<r/>", Want: "error: `rowTag`"},
		{Name: "another format's option", Options: r + "header=true", Text: "<r/>", Want: "error: header"},
		{Name: "validation", Options: r + "rowValidationXSDPath=x", Text: "<r/>", Want: "error: rowvalidationxsdpath"},
		{Name: "corrupt column", Options: r, Schema: "a int, _corrupt_record string", Text: "<r><a>x</a></r>", Want: "<a:int,_corrupt_record:string> {null, <r><a>x</a></r>}"},
		{Name: "binary", Options: r, Schema: "a binary", Text: "<r/>", Want: "error: reading BINARY"},
		{Name: "wrong end", Options: r, Text: "<r>\n<a>\n</b></r>", Want: "error: part0, line 3: the XML is malformed: </b>"},
		{Name: "cut short", Options: r, Text: "<all>\n<r><a>1</a></r>", Want: "error: <all> is never closed"},
		{Name: "not XML", Options: r, Text: "a,b", Want: "error: text outside"},
		{Name: "wrong type", Options: r, Schema: "a int", Text: "<all>\n<r>\n<a>x</a></r></all>", Want: "error: line 2: the value 'x' in the column `a` is no INT"},
		{Name: "entity", Options: r, Text: `<!DOCTYPE r [<!ENTITY e SYSTEM "part1">]><r>&e;</r>`, Want: "error: entity &e;"},
		{Name: "too deep", Options: r, Text: strings.Repeat("<r>", xmltree.MaxDepth+1), Want: "error: nested more than"},
		{Name: "undecodable", Options: r, Text: "<r>\n\xe9</r>", Want: "error: `encoding`"},
		{Name: "declared encoding", Options: r, Text: "<?xml version='1.0' encoding='ISO-8859-1'?><r a='\xe9'/>", Want: "<_a:string> {é}"},
		{Name: "stale declaration", Options: r, Text: "<?xml version='1.0' encoding='ISO-8859-1'?><r a='é'/>", Want: "<_a:string> {é}"},
		{Name: "padded", Options: r, Text: "<r a='1'/>\r\n\x1a", Want: "<_a:bigint> {1}"},
		{Name: "codes", Options: r, Text: "<r a='01067' b='0' c='0.5'/>", Want: "<_a:string,_b:bigint,_c:double> {01067, 0, 0.5}"},
		{Name: "rowTag in another case", Options: r, Text: "<all><R a='1'/></all>", Want: "error: some are named R"},
		{Name: "one variant", Options: r + "singleVariantColumn=v", Text: "<r k='1'><a>x</a><a/></r>", Want: `<v:variant> {{"_k":1,"a":["x",null]}}`},
		{Name: "pieces", Options: r, Schema: "a int", Text: "<all>" + strings.Repeat("<o>\n<!--\n--></o\n>", pieceBytes/8) + "<r>" + strings.Repeat("<b/>\n", pieceBytes) + "<a>7</a></r></all>", Want: "<a:int> {7}"},
		{Name: "line in a later piece", Options: r, Text: strings.Repeat("<r>\n</r>\n", 50_000) + "<r></b>", Want: "error: line 100001: the XML is malformed"},
		{Name: "no root", Options: r, Text: "<r a='1\n2'/><r a='3&#xa;4'/>", Want: "<_a:string> {1 2} {3\n4}"},
		{Name: "files merge", Options: r, Text: "<r><a>1</a><a>2</a></r>\f<r><a>1.5</a></r>", Want: "<a:array<double>> {[1.0, 2.0]} {[1.5]}"},
		{Name: "nested arrays", Options: r, Schema: "a array<array<int>>", Text: "<r><a><i>1</i><i>2</i></a><a><i>3</i></a></r>", Want: "<a:array<array<int>>> {[[1, 2], [3]]}"},
	})
}

func FuzzRead(f *testing.F) {
	for _, text := range []string{"<r a='1\n'>t<b>2</b><b><c/></b></r>", "<x><r><![CDATA[<]]><!-- c -->&lt;</r>\f<r>", "<r><a/><A>1</A></r>"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, schema := range []string{"", "a array<array<int>>, b map<string,array<string>>, _a struct<c:date>"} {
			for _, options := range []string{"rowTag=r", "rowTag=r mode=PERMISSIVE"} {
				linestest.FailsCleanly(t, Format{}, linestest.Case{Text: text, Options: options, Schema: schema})
			}
		}
	})
}
