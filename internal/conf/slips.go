package conf

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/iskra-engine/iskra/internal/conf/spelling"
)

// People write Spark's properties with the habits of shells, YAML and code. Java's format takes
// all of that for text, and so a setting is lost, or a folder gets quotes in its name.
// No message here quotes a value, which may be a secret.

func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

var (
	foreignLine = pattern(`^(?:(?:--|[–—])[a-z]|[\w.]*\.(?:set|config)\(|(?i:(?:(?:-c|-|export|set|conf)[\s\p{Z}]+|-D)?["'“‘]?spark\.))`)
	lostEscape  = pattern(`(?:^|[^\\])(?:\\\\)*\\[0-9A-Za-eg-mo-qsv-z]`)
	freeText    = pattern(`^spark\.(?:hadoop|hive|executorEnv|metrics\.conf|sql\.catalog)\.|Env\.|\.label\.|\.annotation\.|(?i:app\.?name|options|regex|patterns?|description|secret|password|token)$`)
	quoted      = pattern(`^(?:"([^"]*)"|'([^']*)'|[“„]([^“”]*)[“”]|‘([^‘’]*)’);?(?:[\s\p{Z}]+#.*)?$`)
	remark      = pattern(`[\s\p{Z}]+#`)
	spacedUnit  = pattern(`(?i)^(\d+)[\s\p{Z}]+([kmgtp]i?b?|b|[mu]?s|min|h|d)$`)
)

// sparkValue returns what an entry of spark-defaults.conf means, unless Spark would lose some of it.
// A program's own properties, and those that hold any text, have exactly Java's values.
func (e entry) sparkValue() (string, error) {
	if !strings.HasPrefix(e.key, "spark.") || strings.Contains(e.key, "(") {
		if foreignLine().MatchString(e.parts[0]) {
			return "", errors.New("this would set nothing. Write only the property's name and its value, as in: spark.executor.memory 4g")
		}
		return e.value()
	}
	if err := e.checkBackslashes(); err != nil {
		return "", err
	}
	if !spelling.IsKnown(e.key) || freeText().MatchString(e.key) {
		return e.value()
	}
	e.raw = trimEnd(e.raw)
	if inner := quoted().FindStringSubmatch(e.raw); inner != nil && !continues(strings.Join(inner[1:], "")) {
		e.raw = strings.Join(inner[1:], "")
	} else if at := remark().FindStringIndex(e.raw); at != nil && !continues(e.raw[:at[0]]) {
		if e.raw = e.raw[:at[0]]; strings.Contains(e.raw, "/") && e.key != "spark.master" {
			return "", fmt.Errorf(`the # in %s may start a comment or be part of a path. Put a comment on a line of its own, or write \#`, e.key)
		}
	}
	e.raw = spacedUnit().ReplaceAllString(e.raw, "$1$2")
	return e.value()
}

func (e entry) checkBackslashes() error {
	for _, part := range e.parts[1:] {
		if end := strings.IndexAny(part, blanks+"="); end > 0 && spelling.IsKnown(part[:end]) {
			return fmt.Errorf("the backslash at the end of a line makes %s part of the value of %s. Remove it", part[:end], e.key)
		}
	}
	if trimmed := strings.TrimRight(e.raw, blanks); continues(trimmed) && trimmed != `\` {
		return fmt.Errorf("the value of %s does not go on in the next line, because a space follows its backslash. Remove the space, or both", e.key)
	}
	if lostEscape().MatchString(e.raw) {
		return fmt.Errorf(`a backslash in the value of %s would be dropped. Write it as \\`, e.key)
	}
	return nil
}
