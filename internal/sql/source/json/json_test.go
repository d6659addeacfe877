package json

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/internal/sql/source/lines/linestest"
)

// The expected values were recorded from Spark 4.3.0.
func TestAsSpark(t *testing.T) {
	linestest.Run(t, Format{}, []linestest.Case{
		{Name: "inference",
			Text: `{"b":1,"a":{},"c":[],"d":null,"e":[1,2.5],"f":12345678901234567890,"g":"","h":1.50,"i":{"x": 1},"j":"2024-01-02"}` + "\n" +
				`{"g":1,"h":"x","i":"s","f":1}` + "\n" + `{'b':6,"e":[NaN]}`,
			Want: `<b:bigint,c:array<string>,d:string,e:array<double>,f:decimal(20,0),g:bigint,h:string,i:string,j:string> ` +
				`{1, [], null, [1.0, 2.5], 12345678901234567890, null, 1.50, {"x": 1}, 2024-01-02} ` +
				`{null, null, null, null, 1, 1, x, s, null} {6, null, null, [NaN], null, null, null, null, null}`},
		{Name: "conversions", Options: "mode=PERMISSIVE",
			Schema: "a int,b int,c double,d timestamp,e decimal(6,1),f binary,g date,h map<string,int>,i string",
			Text:   `{"a":"1","b":1.5,"c":"NaN","d":1700000000,"e":"1,000.5","f":"aGk=","g":"2024-01-02","h":{"k":1},"i":1e2}`,
			Want: "<a:int,b:int,c:double,d:timestamp,e:decimal(6,1),f:binary,g:date,h:map<string,int>,i:string> " +
				"{null, null, NaN, 2023-11-14 22:13:20, 1000.5, hi, 2024-01-02, {k -> 1}, 1e2}"},
	})
}

func TestLayoutsAndFaults(t *testing.T) {
	linestest.Run(t, Format{}, []linestest.Case{
		{Name: "several on a line", Text: `[{"a":1},{"a":2}]` + "\n\n" + `{"a":3} {"a":4}`, Want: "<a:bigint> {1} {2} {3} {4}"},
		{Name: "pretty array", Text: "[\n  {\n \"a\": 1\n },\n {\"a\": 2}\n]\n", Want: "<a:bigint> {1} {2}"},
		{Name: "pretty objects", Text: "{\n\"a\": {\"b\": 1}\n}\n{\n\"a\": null}", Want: "<a:struct<b:bigint>> {{1}} {null}"},
		{Name: "one record on a line of a document", Text: "{\"a\":[\n{\"b\":1}\n]}", Want: "<a:array<struct<b:bigint>>> {[{1}]}"},
		{Name: "joined and padded", Text: "{\"a\":1}\n\ufeff{\"a\":2}\r\n\x1a\f[\n{\"a\":3}\n]\n\x00\x00", Want: "<a:bigint> {1} {2} {3}"},
		{Name: "lines that end in CR", Text: "[\r{\"a\":1},\r\n{\"a\":x}]", Want: "error: line 3"},
		{Name: "comment", Text: "// all\n{}", Want: "error: `allowComments`"},
		{Name: "bare name", Text: "{a:1}", Want: "error: `allowUnquotedFieldNames`"},
		{Name: "Windows path", Text: `{"a":"C:\data"}`, Want: "error: `allowBackslashEscapingAnyCharacter`"},
		{Name: "leading zero", Text: `{"a":007}`, Want: "error: `allowNumericLeadingZeros`"},
		{Name: "tab", Text: "{\"a\":\"\t\"}", Want: "error: `allowUnquotedControlChars`"},
		{Name: "broken document", Text: "[\n{\"a\": 1},\n{\"a\"\n 2}]", Want: "error: line 4: the JSON has '2' where a colon"},
		{Name: "broken line", Text: "{\"a\":1}\n{\"a\":", Want: "error: line 2: the JSON ends where a value should be. To read on, set the option `mode`"},
		{Name: "broken first line kept", Options: "mode=PERMISSIVE", Text: "{\"a\":\n{\"a\":1}", Want: `<_corrupt_record:string,a:bigint> {{"a":, null} {null, 1}`},
		{Name: "saved corrupt records", Text: `{"_corrupt_record":"x"}`, Want: "<_corrupt_record:string> {x}"},
		{Name: "dropped", Options: "mode=DROPMALFORMED", Schema: "a array<int>", Text: "{\"a\":[1,\"x\"]}\n7\n{\"a\":[2]}", Want: "<a:array<int>> {[2]}"},
		{Name: "wrong type", Schema: "a int", Text: `{"a":"x"}`, Want: "error: the value 'x' in the column `a` is no INT"},
		{Name: "too deep", Text: strings.Repeat(`{"a":`, 1001), Want: "error: nested more than"},
		{Name: "strings", Options: "primitivesAsString=true dropFieldIfAllNull=true", Text: `{"a":1,"b":null}`, Want: "<a:string> {1}"},
		{Name: "timestamps", Options: "inferTimestamp=true", Text: `{"a":"2024-01-02T03:04:05+01:00"}`, Want: "<a:timestamp> {2024-01-02 02:04:05}"},
		{Name: "one variant", Options: "singleVariantColumn=v mode=PERMISSIVE", Text: "{}\n[1,{}]\n\"s\"\n{", Want: `<v:variant> {{}} {[1,{}]} {"s"} {null}`},
		{Name: "one variant of many lines", Options: "singleVariantColumn=v", Text: "[1,\n2]", Want: "<v:variant> {[1,2]}"},
		{Name: "not one variant", Options: "singleVariantColumn=v", Schema: "w variant", Text: "{}", Want: "error: INVALID_SINGLE_VARIANT_COLUMN"},
	})
}

func TestReadsWhatEncodingJSONWrote(t *testing.T) {
	const seed = 1
	random := rand.New(rand.NewPCG(seed, 0))
	pieces := []string{"a", "é", "\"", "\\", "\n", "<", "\x01", "😀", "a string that is not inline"}
	for _, indent := range []string{"", "  "} {
		var written strings.Builder
		encoder := json.NewEncoder(&written)
		encoder.SetIndent("", indent)
		var want [][]any
		for range 5000 {
			objects, structs := []any{}, []any{}
			for range random.IntN(4) {
				s := pieces[random.IntN(len(pieces))] + pieces[random.IntN(len(pieces))]
				if random.IntN(5) == 0 {
					objects, structs = append(objects, nil), append(structs, nil)
				} else {
					objects, structs = append(objects, map[string]any{"s": s}), append(structs, []any{s})
				}
			}
			n, x := int64(random.Uint64()), random.NormFloat64()
			if err := encoder.Encode(map[string]any{"a": objects, "n": n, "x": x}); err != nil {
				t.Fatal(err)
			}
			want = append(want, []any{structs, n, x})
		}
		if _, got, err := linestest.Read(t, Format{}, linestest.Case{Text: written.String()}); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("seed %d, indent %q: the rows differ (error %v)", seed, indent, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range []string{`{"a":[1,{"b":2}]}`, "[\n{\"a\":1},\n{\"a\":\"x\"}]", "{\n}\f[]"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { linestest.FailsCleanly(t, Format{}, linestest.Case{Text: text}) })
}
