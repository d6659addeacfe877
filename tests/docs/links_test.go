package docs

import (
	"io/fs"
	"path"
	"regexp"
	"strings"
	"testing"
)

var link = regexp.MustCompile(`]\(([^)\s]+)\)`)

func TestLinksLeadSomewhere(t *testing.T) {
	pages, linked := map[string]*page{}, map[string]bool{}
	for _, p := range readPages(t) {
		pages[p.path] = p
	}
	for _, p := range pages {
		for _, l := range p.prose {
			for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(l.text, ""), -1) {
				if strings.Contains(match[1], "://") {
					continue
				}
				file, anchor, _ := strings.Cut(match[1], "#")
				target := p.path
				if file != "" {
					target = path.Join(path.Dir(p.path), file)
					linked[target] = linked[target] || p.path != indexPage
				}
				if _, err := fs.Stat(repository, target); err != nil {
					t.Errorf("%s:%d: %v", p.path, l.number, err)
				} else if anchor != "" && (pages[target] == nil || !pages[target].anchors[anchor]) {
					t.Errorf("%s:%d: %s has no heading #%s", p.path, l.number, target, anchor)
				}
			}
		}
	}
	for name := range pages {
		if strings.HasPrefix(name, "docs/") && !linked[name] {
			t.Errorf("no page links to %s", name)
		}
	}
}
