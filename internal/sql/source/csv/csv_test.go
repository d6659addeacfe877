package csv

import (
	"encoding/csv"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/internal/sql/fn/notation/csvrow"
	"github.com/iskra-engine/iskra/internal/sql/source/files"
	"github.com/iskra-engine/iskra/internal/sql/source/lines/linestest"
	"github.com/iskra-engine/iskra/internal/vfs"
	"github.com/iskra-engine/iskra/internal/vfs/text"
)

const usual = "header=true inferSchema=true "

// The expected values were recorded from Spark 4.3.0.
func TestAsSpark(t *testing.T) {
	linestest.Run(t, Format{}, []linestest.Case{
		{Name: "inference", Options: usual,
			Text: "a,A,,b,c,d,e,f,g,i,j,k,m\n1,3000000000,12345678901234567890,1.5,1e3,TRUE,2024-01-02,2024-01-02 03:04:05, 1,\"\",NaN,2024-1-2,\"1,000\"\n",
			Want: "<a0:int,A1:bigint,_c2:decimal(20,0),b:double,c:double,d:boolean,e:date,f:timestamp,g:double,i:string,j:double,k:timestamp,m:string> " +
				"{1, 3000000000, 12345678901234567890, 1.5, 1000.0, true, 2024-01-02, 2024-01-02 03:04:05, 1.0, null, NaN, 2024-01-02 00:00:00, 1,000}"},
		{Name: "loose quotes", Options: `header=true escape=\`, Text: "a,b\n\"\",\n   \n\"x\"y,a\"b\n \"p\", \"q\" \n\"r\" ,\"s\\\\t\\n\"\na,b\n",
			Want: `<a:string,b:string> {null, null} {"x"y, a"b} { "p",  "q" } {r, s\t\n} {a, b}`},
		{Name: "nullValue", Options: "nullValue=NA", Text: `NA,"NA",,""`, Want: "<_c0:string,_c1:string,_c2:string,_c3:string> {null, null, null, }"},
		{Name: "corrupt records", Schema: "a int, b int, _corrupt_record string", Text: "1,2,3\nx,2\n1\n 1,2 \n",
			Want: "<a:int,b:int,_corrupt_record:string> {1, 2, 1,2,3} {null, 2, x,2} {1, null, 1} {null, null,  1,2 }"},
	})
}

func TestOptions(t *testing.T) {
	linestest.Run(t, Format{}, []linestest.Case{
		{Name: "drop", Options: "mode=dropMalformed", Schema: "a int", Text: "1\nx\n2,3\n4", Want: "<a:int> {1} {4}"},
		{Name: "fail fast", Options: "mode=FAILFAST", Schema: "a int, b int", Text: "1,2\n1", Want: "error: line 2: the record has 1 fields"},
		{Name: "dialect", Options: "sep=:: quote=' comment=# ignoreLeadingWhiteSpace=true ignoreTrailingWhiteSpace=true", Text: "#x\n 'a::b':: c \n", Want: "<_c0:string,_c1:string> {a::b, c}"},
		{Name: "patterns", Options: usual + "dateFormat=dd/MM/yyyy timestampFormat=yyyyMMdd'T'HH timeZone=+02:00", Text: "d,t\n31/01/2024,20240131T05", Want: "<d:date,t:timestamp> {2024-01-31, 2024-01-31 03:00:00}"},
		{Name: "single lines", Options: "multiLine=false", Text: "\"a\nb", Want: "<_c0:string> {a} {b}"},
		{Name: "encoding", Options: "encoding=windows-1252", Text: "\xe9", Want: "<_c0:string> {é}"},
		{Name: "names checked", Options: "header=true enforceSchema=false", Schema: "b int, a int", Text: "a,b\n1,2", Want: "error: the header has"},
		{Name: "unknown", Options: "headers=true", Text: "a", Want: "error: headers"},
		{Name: "bad mode", Options: "mode=x", Text: "a", Want: "error: `mode` must be"},
	})
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	linestest.Run(t, Format{}, []linestest.Case{
		{Name: "semicolons", Options: usual, Text: "a;b\n1;3,50\n2;1,234", Want: "<a:int,b:double> {1, 3.5} {2, 1.234}"},
		{Name: "comma of two meanings", Options: usual, Text: "a;b\n1;1,234", Want: "<a:int,b:string> {1, 1,234}"},
		{Name: "comma in a decimal", Schema: "a decimal(5,2)", Text: `"3,50"`, Want: "error: '3,50'"},
		{Name: "either separator", Options: usual, Text: "id;price, net\n1;3,50", Want: "error: `sep`"},
		{Name: "saved corrupt records", Options: usual, Text: "_corrupt_record,a\nx,1", Want: "<_corrupt_record:string,a:int> {x, 1}"},
		{Name: "tabs", Options: usual, Text: "a\tb\nx,y\t2", Want: "<a:string,b:int> {x,y, 2}"},
		{Name: "Excel", Options: usual, Text: "\ufeffsep=;\r\na;b\r\n1;2\r\n", Want: "<a:int,b:int> {1, 2}"},
		{Name: "no header to show it", Text: "1;3,50\n", Want: "error: `sep`"},
		{Name: "both escapes", Options: usual, Text: "a,b\n" + `"a ""b"", c",6` + "\n" + `"a \"b\", c",7` + "\n" + `"C:\dir\",8`, Want: `<a:string,b:int> {a "b", c, 6} {a "b", c, 7} {C:\dir\, 8}`},
		{Name: "either escape", Options: usual, Text: "a\n" + `"x\\y"`, Want: "error: line 2: a backslash"},
		{Name: "newlines", Options: usual, Text: "a,b\r\"x\r\n\ny\r\",1\r\"\\\"\nz\",2", Want: "<a:string,b:int> {x\r\n\ny\r, 1} {\"\nz, 2}"},
		{Name: "unclosed quote", Options: usual, Text: "a,b\n\"x,1\ny,2\n", Want: "error: line 2: a quote is never closed"},
		{Name: "stray quote", Options: usual, Text: "a,b\n\"x,1\n\"y\",2\n", Want: "error: line 2: a quote is closed only"},
		{Name: "title", Options: usual, Text: "Sales\na,b\n1,2", Want: "error: title"},
		{Name: "padded title", Options: usual, Text: "Sales,,\na,b,c\n1,2,3", Want: "error: title"},
		{Name: "padded title of two columns", Options: usual, Text: "Sales,\na,b\n1,2", Want: "error: line 1: this looks like a title"},
		{Name: "title with a comma", Options: usual, Text: "Sales, 2024\na,b\n1,2", Want: "error: line 1: this looks like a title"},
		{Name: "no title but a last separator", Options: usual, Text: "a,\n1,", Want: "<a:int,_c1:string> {1, null}"},
		{Name: "no title but spaces", Options: usual, Text: "a, b\nx, y\n1, z", Want: "<a:string, b:string> {x,  y} {1,  z}"},
		{Name: "title and semicolons", Options: usual, Text: "Sales\na;b\n1;2", Want: "error: title"},
		{Name: "columns by name", Options: usual, Text: "a,b\n1,x\fb,a\ny,2", Want: "<a:int,b:string> {1, x} {2, y}"},
		{Name: "columns by position", Options: usual, Schema: "a int, b int", Text: "b,a\n1,2", Want: "<a:int,b:int> {1, 2}"},
		{Name: "other columns", Options: usual, Text: "a,b\n1,2\fa,c\n1,2", Want: "error: `enforceSchema`"},
		{Name: "long row", Options: usual, Text: "a,b\n\n\"1\n\",2,3", Want: "error: part0, line 3: the record has 3 fields"},
		{Name: "not a number", Schema: "a int", Text: "1\nabc", Want: "error: line 2: the value 'abc' in the column `a` is no INT"},
		{Name: "missing values", Schema: "a int, b int", Text: "1\nNA,NULL", Want: "<a:int,b:int> {1, null} {null, null}"},
		{Name: "codes", Options: usual, Text: "a,b,c\n01067,12D,12:30", Want: "<a:string,b:string,c:string> {01067, 12D, 12:30}"},
		{Name: "point of two meanings", Options: usual, Text: "a;b;c\n1.200;1.200;0.200\n7;1.5;7", Want: "<a:string,b:double,c:double> {1.200, 1.2, 0.2} {7, 1.5, 7.0}"},
		{Name: "point of two meanings, typed", Options: "header=true", Schema: "a double, b int", Text: "a;b\n1.200;1", Want: "error: may follow the thousands"},
		{Name: "point under a chosen separator", Options: usual + "sep=;", Text: "a;b\n1.200;1", Want: "<a:double,b:int> {1.2, 1}"},
		{Name: "Excel's line saved again", Options: usual, Text: "\"sep=;\"\na;b\n1;2\fSEP=;;\na;b\n3;4\fsep=\\t\na\tb\n5\t6", Want: "<a:int,b:int> {1, 2} {3, 4} {5, 6}"},
		{Name: "Excel's line and the option", Options: usual + "sep=;", Text: "sep=;\na;b\n1;2", Want: "<a:int,b:int> {1, 2}"},
		{Name: "Excel's line and no header", Options: "sep=;", Text: "sep=;\n1;2", Want: "<_c0:string,_c1:string> {1, 2}"},
		{Name: "joined files", Options: usual, Text: "a,b\n1,x\na,b\n2,y\n\ufeffa,b\n3,z", Want: "<a:int,b:string> {1, x} {2, y} {3, z}"},
		{Name: "data that is like the header", Options: usual, Text: "0,1\n0,1\n2,3", Want: "<0:int,1:int> {0, 1} {2, 3}"},
		{Name: "space before a quote", Text: `1, "x, y", 3`, Want: "error: line 1: a space comes before a quote"},
		{Name: "space before a later quote", Options: usual, Text: "a, b\n1, \"x, y\"", Want: "error: line 2: a space comes before a quote"},
		{Name: "space before a quote, ignored", Options: "ignoreLeadingWhiteSpace=true", Text: `1, "x, y"`, Want: "<_c0:string,_c1:string> {1, x, y}"},
		{Name: "inches", Text: `5", 7"`, Want: `<_c0:string,_c1:string> {5",  7"}`},
		{Name: "UTF-16 with no mark", Text: "a\x00,\x00b\x00\n\x00", Want: "error: line 1: every other byte is NUL"},
		{Name: "UTF-16 by name", Options: "encoding=UTF-16LE", Text: "a\x00,\x00b\x00\n\x00", Want: "<_c0:string,_c1:string> {a, b}"},
		{Name: "a workbook", Text: "PK\x03\x04\x14\x00\xee", Want: "error: an Excel workbook"},
		{Name: "not UTF-8", Text: "\xe9", Want: "error: `encoding`"},
	})
}

func TestAnySplitsReadWhatEncodingCSVWrote(t *testing.T) {
	pieces := []string{"a", "é", ",", `"`, "\n", "\n", " ", ";", "a string that is not inline"}
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		want := [][]string{{"a", "b", "c"}}
		for range 30 {
			row := make([]string, 3)
			for range random.IntN(8) {
				row[random.IntN(3)] += pieces[random.IntN(len(pieces))]
			}
			want = append(want, row)
		}
		var written strings.Builder
		path := filepath.Join(t.TempDir(), "a.csv")
		must(t, csv.NewWriter(&written).WriteAll(want))
		must(t, os.WriteFile(path, []byte(written.String()), 0o600))
		entries, err := vfs.Glob(t.Context(), path)
		must(t, err)
		o, err := parseOptions(files.Options{Values: map[string]string{"header": "true"}, Inferred: true})
		must(t, err)
		splits, err := text.Splits(t.Context(), []vfs.File{entries[0].File}, 8+random.IntN(40), text.Options{})
		must(t, err)
		splits, err = o.mend(t.Context(), splits)
		must(t, err)
		h, err := o.readHead(t.Context(), entries[0].File)
		must(t, err)
		got := [][]string{h.names}
		for _, s := range splits {
			must(t, o.records(t.Context(), s, h, func(r *record) error {
				got = append(got, texts(r.fields))
				return nil
			}))
		}
		if len(splits) < 2 || !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d, %d splits:\ngot  %q\nwant %q", seed, len(splits), got, want)
		}
	}
}

func texts(fields []csvrow.Field) (all []string) {
	for _, f := range fields {
		all = append(all, f.Text)
	}
	return all
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range []string{"a,b\n1,\"x\ny\"", "sep=;\na;b\n1;3,50", "Sales,\na,b", "a,b\fb,a\n\"\\\"\",2"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		linestest.FailsCleanly(t, Format{}, linestest.Case{Text: text, Options: usual})
	})
}
