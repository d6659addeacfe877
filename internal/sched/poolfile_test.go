package sched

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestPoolsAsPeopleWriteThem(t *testing.T) {
	const body = `
<!-- Licensed to somebody. -->
<allocations xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
  <pool name="café">
    <schedulingMode> fair </schedulingMode>
    <weight>
      -1000 <!-- first! -->
    </weight>
    <minShare>+2</minShare>
  </pool>
  <pool name='bare'/>
  <pool name="blank"><weight></weight><schedulingMode>FIFO</schedulingMode></pool>
</allocations>
`
	declared := func(encoding string) string { return `<?xml version="1.0" encoding="` + encoding + `"?>` + body }
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(declared("UTF-16"))
	if err != nil {
		t.Fatal(err)
	}
	want := []Pool{{Name: "café", Fair: true, Weight: -1000, MinShare: 2}, {Name: "bare", Weight: 1}, {Name: "blank", Weight: 1}}
	for name, file := range map[string]string{
		"plain":   body,
		"Notepad": "\ufeff" + strings.ReplaceAll(declared("utf-8"), "\n", "\r\n"),
		"UTF-16":  utf16,
		"Latin-1": strings.ReplaceAll(declared("ISO-8859-1"), "é", "\xe9"),
	} {
		if got, err := ParsePools([]byte(file)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, want)
		}
	}
}

func TestMistakesInPools(t *testing.T) {
	inPool := func(s string) string { return "<allocations>\n<pool name=\"p\">\n" + s + "\n</pool>\n</allocations>" }
	for file, want := range map[string]string{
		inPool("<weight>0</weight>"):                    `line 3: pool "p": weight is 0`,
		inPool("<weight>1.5</weight>"):                  `line 3: pool "p": weight is "1.5", but must be a whole number`,
		inPool("<minshare>1</minshare>"):                `line 3: pool "p": unknown setting <minshare>`,
		inPool("<schedulingMode>LIFO</schedulingMode>"): `line 3: pool "p": schedulingMode is "LIFO", but must be FIFO or FAIR`,
		inPool("<weight>1</weight><weight>2</weight>"):  `line 3: pool "p": <weight> is given twice`,
		inPool("<weight>1</wieght>"):                    `line 3: pool "p": element <weight> closed by </wieght>`,
		inPool(`<pool name="q">`):                       `line 3: pool "p": pools cannot be nested`,
		inPool(`</pool><pool name="p">`):                `line 3: pool "p": it is defined twice`,
		inPool(`</pool><pool name="q" weight="2">`):     `line 3: pool "q": unknown attribute weight`,
		inPool(`</pool><pool>`):                         `line 3: a pool needs a name`,
		inPool(`</pool><queue name="q">`):               `line 3: expected <pool>, found <queue>`,
		inPool("") + "\n<pool name=\"q\"/>":             `line 6: <pool> comes after the end of <allocations>`,
		"<allocations>\n<pool name=\"p\">":              `line 2: pool "p": unexpected EOF`,
		`<pool name="p"/>`:                              `line 1: pools must be inside <allocations>`,
		"":                                              `line 1: there is no <allocations> element`,
	} {
		if _, err := ParsePools([]byte(file)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s\ngot error %v\nwant      %s", file, err, want)
		}
	}
}
