package logging

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/iskra-engine/iskra/internal/conf"
)

// fromFiles returns the level in the first of log4j's files that dir has, or "".
func fromFiles(dir string) (string, error) {
	if dir == "" {
		return "", nil
	}
	for _, file := range []string{"log4j2.properties", "log4j.properties"} {
		path := filepath.Join(dir, file)
		c, err := conf.ReadProperties(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return "", err
		}
		name := levelIn(c.All())
		if name == "" {
			continue
		}
		if name, err = canonical(name); err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
		return name, nil
	}
	return "", nil
}

// levelIn returns the level that log4j 1 or 2 would give the logger org.apache.spark.
// Either syntax is read in either file, since people rename one to the other.
func levelIn(properties map[string]string) string {
	var keys []string // the most particular first
	for _, logger := range []string{"org.apache.spark", "org.apache", "org"} {
		for key, value := range properties {
			if id, ok := strings.CutSuffix(key, ".name"); ok && value == logger && strings.HasPrefix(id, "logger.") {
				keys = append(keys, id+".level", id)
			}
		}
		keys = append(keys, "log4j.logger."+logger, "log4j.category."+logger)
	}
	for _, key := range append(keys, "rootLogger.level", "rootLogger", "log4j.rootLogger", "log4j.rootCategory") {
		level, _, _ := strings.Cut(expand(properties[key], properties), ",") // appenders follow
		level, _, _ = strings.Cut(level, "#")
		if level = strings.Trim(strings.TrimSpace(level), `"'`); level != "" && !strings.EqualFold(level, "inherited") && !strings.EqualFold(level, "null") {
			return level
		}
	}
	return ""
}

// reference matches ${name}, ${env:NAME} and ${sys:name}, each with an optional :-default.
var reference = regexp.MustCompile(`\$\{(env:|sys:)?([^${}:]+)(?::-([^${}]*))?\}`)

// maxNesting stops references that lead back to themselves.
const maxNesting = 4

func expand(text string, properties map[string]string) string {
	for range maxNesting {
		text = reference.ReplaceAllStringFunc(text, func(whole string) string {
			parts := reference.FindStringSubmatch(whole)
			var fromEnv string
			if parts[1] == "env:" {
				fromEnv = os.Getenv(parts[2])
			}
			return cmp.Or(fromEnv, properties["property."+parts[2]], properties[parts[2]], parts[3], whole)
		})
	}
	return text
}
