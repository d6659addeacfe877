package conf

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const maxIncludeDepth, maxExpansions = 8, 20

// ReadSite visits the properties of a file of Hadoop's, such as core-site.xml, if it exists.
func ReadSite(path string, set func(key, value string)) error {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return readSite(path, set, 0)
}

// A siteElement is a property, an include, or something that holds those.
type siteElement struct {
	XMLName   xml.Name
	Names     []string      `xml:"name"`
	Values    []string      `xml:"value"`
	NameAttr  string        `xml:"name,attr"`
	ValueAttr string        `xml:"value,attr"`
	Href      string        `xml:"href,attr"`
	Fallback  *siteElement  `xml:"fallback"`
	Children  []siteElement `xml:",any"`
}

func readSite(path string, set func(key, value string), depth int) error {
	file, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	// Every element at the top counts, since people paste theirs below the last line.
	for d := NewXMLDecoder(file); ; {
		var e siteElement
		if err = d.Decode(&e); err == io.EOF {
			return nil
		} else if err == nil {
			err = e.visit(path, set, depth)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
}

func (e siteElement) visit(path string, set func(key, value string), depth int) error {
	tag := e.XMLName.Local
	if tag == "include" {
		if depth == maxIncludeDepth {
			return fmt.Errorf("includes are nested more than %d deep", maxIncludeDepth)
		}
		included := strings.TrimPrefix(e.Href, "file://")
		if !filepath.IsAbs(included) {
			included = filepath.Join(filepath.Dir(path), included)
		}
		err := readSite(included, set, depth+1)
		if e.Fallback != nil && errors.Is(err, fs.ErrNotExist) {
			return e.Fallback.visit(path, set, depth)
		}
		return err
	}
	name := strings.TrimSpace(cmp.Or(append(e.Names, e.NameAttr)...))
	value := cmp.Or(append(e.Values, e.ValueAttr)...)
	switch {
	case tag != "property" && len(e.Names) > 0:
		return fmt.Errorf("the name %s is in <%s>, where it sets nothing; put it and its value in a <property>", name, tag)
	case tag != "property":
	case len(e.Names) > 1 || len(e.Values) > 1:
		return fmt.Errorf("the <property> of %s has several names or values; give each its own <property>", name)
	case name == "" && value != "":
		return errors.New("a <property> has a value but no <name>")
	case value != "": // as in Hadoop, an empty one leaves the default
		set(name, strings.TrimSpace(value))
	}
	for _, child := range e.Children {
		if inner := child.XMLName.Local; tag == "property" && (strings.EqualFold(inner, "name") || strings.EqualFold(inner, "value")) {
			return fmt.Errorf("<%s> in the <property> %s must be in lower case", inner, name)
		} else if err := child.visit(path, set, depth); err != nil {
			return err
		}
	}
	return nil
}

var variable = regexp.MustCompile(`\$\{[^}$ ]+\}`)

// ExpandSite replaces ${key}, ${env.NAME} and ${user.name} in a value of Hadoop's. Any other stays.
func ExpandSite(value string, values map[string]string) string {
	for range maxExpansions {
		at := variable.FindStringIndex(value)
		if at == nil {
			break
		}
		name := value[at[0]+2 : at[1]-1]
		found, known := values[name]
		if rest, isEnv := strings.CutPrefix(name, "env."); isEnv {
			rest, otherwise, hasDefault := strings.Cut(rest, ":-")
			if found, known = os.LookupEnv(rest); found == "" && hasDefault {
				found, known = otherwise, true
			}
		} else if name == "user.name" && !known {
			found, known = User(), true
		}
		if !known {
			break
		}
		value = value[:at[0]] + found + value[at[1]:]
	}
	return value
}
