package conf

import (
	"maps"
	"strings"
	"testing"

	"github.com/magiconair/properties"
	"pgregory.net/rapid"
)

// parse keeps the blanks that end a value, as Java does.
func parse(text string) (map[string]string, error) {
	lines, _ := Lines([]byte(text), "#")
	return parseProperties(lines, func(e entry) (string, error) {
		value, _, err := unescapeUntil(e.raw, "")
		return value, err
	})
}

func TestPropertiesAgreeWithAnIndependentParser(t *testing.T) {
	const (
		escape = `\\[ =:\\tnq#]|\\u00e9`
		key    = `[a-z]([a-z.é]|` + escape + `){0,5}`
		value  = `([a-z]([a-z =:#${}é]|` + escape + `|\\\n[ \t]{0,2}[a-z]){0,8})?`
		entry  = `[ \t]?` + key + `([ \t]{1,2}| ?[=:] ?)` + value
		line   = `(` + entry + `| ?[#!][a-z =\\]{0,4}| ?)(\n|\r\n)`
	)
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`(`+line+`){0,5}`).Draw(t, "text")
		want, err := (&properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}).LoadBytes([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := parse(text); err != nil || !maps.Equal(got, want.Map()) {
			t.Fatalf("got %q, %v; want %q", got, err, want.Map())
		}
	})
}

func TestPropertiesAtTheEdges(t *testing.T) {
	got, err := parse("alone\nface \\ud83d\\ude00\nlast = = x\\")
	if want := map[string]string{"alone": "", "face": "😀", "last": "= x"}; err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	for _, bad := range []string{`a C:\users`, `a \u12`, `\u b`} {
		if _, err := parse("\n" + bad); err == nil || !strings.HasPrefix(err.Error(), "line 2") {
			t.Errorf("%s: got %v", bad, err)
		}
	}
}
