package docs

import (
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

const root = "../../"

var repository = os.DirFS(root)

// A page is a Markdown file, in the plain style of ours: one line for each heading, row and link.
type page struct {
	path, text string
	prose      []line
	blocks     []block
	anchors    map[string]bool
}

// A line is one outside the fenced blocks.
type line struct {
	number          int
	text            string
	heading, anchor string // of its section; the first has no anchor
}

type block struct {
	place, language, text string
	mark                  string // what the comment before it says
}

var (
	headingLine = regexp.MustCompile(`^(#+) (.*)`)
	markLine    = regexp.MustCompile(`^<!-- test: (.*) -->$`)
	codeSpan    = regexp.MustCompile("`` (.*?) ``|`([^`]+)`")
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func readPages(t *testing.T) (pages []*page) {
	t.Helper()
	manual, err := fs.Glob(repository, "docs/*.md")
	if err != nil || len(manual) == 0 {
		t.Fatalf("found %d pages: %v", len(manual), err)
	}
	for _, path := range append([]string{"README.md", "CHANGELOG.md"}, manual...) {
		pages = append(pages, readPage(t, path))
	}
	return pages
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := fs.ReadFile(repository, path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func readPage(t *testing.T, path string) *page {
	t.Helper()
	p := &page{path: path, text: readFile(t, path), anchors: map[string]bool{}}
	var open *block
	var last line
	for i, text := range strings.Split(p.text, "\n") {
		language, isFence := strings.CutPrefix(strings.TrimSpace(text), "```")
		switch {
		case isFence && open != nil:
			p.blocks, open, last.text = append(p.blocks, *open), nil, ""
		case isFence:
			open = &block{place: fmt.Sprintf("%s:%d", path, i+1), language: language}
			if mark := markLine.FindStringSubmatch(last.text); mark != nil {
				open.mark = mark[1]
			}
		case open != nil:
			open.text += text + "\n"
		default:
			last.number, last.text = i+1, text
			if heading := headingLine.FindStringSubmatch(text); heading != nil {
				if anchor := p.addAnchor(heading[2]); heading[1] == "#" {
					last.heading = heading[2]
				} else {
					last.heading, last.anchor = heading[2], anchor
				}
			}
			p.prose = append(p.prose, last)
		}
	}
	if open != nil {
		t.Fatalf("%s: the block has no end", open.place)
	}
	return p
}

// addAnchor names a heading as GitHub does.
func (p *page) addAnchor(heading string) string {
	base := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	anchor := base
	for n := 1; p.anchors[anchor]; n++ {
		anchor = fmt.Sprintf("%s-%d", base, n)
	}
	p.anchors[anchor] = true
	return anchor
}

func TestMarksAreKnownAndStandBeforeBlocks(t *testing.T) {
	known := regexp.MustCompile(`^(needs .+|shows a form|installs)$`)
	for _, p := range readPages(t) {
		used := 0
		for _, b := range p.blocks {
			if known.MatchString(b.mark) {
				used++
			}
		}
		if written := strings.Count(p.text, "<!-- test"); written != used {
			t.Errorf("%s has %d marks, but only %d are in the package's comment and on the line before a block", p.path, written, used)
		}
	}
}
