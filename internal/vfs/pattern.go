package vfs

import (
	"errors"
	"fmt"
	"path"
	"strings"
)

// maxAlternatives bounds the expansion of braces, which is exponential.
const maxAlternatives = 100_000

func isPattern(name string) bool { return strings.ContainsAny(name, `*?[{\`) }

// indexOutsideBraces returns the index of the first c in pattern that is neither
// escaped nor inside braces or brackets, or -1.
func indexOutsideBraces(pattern string, c byte) int {
	depth := 0
	for i := 0; i < len(pattern); i++ {
		switch b := pattern[i]; {
		case b == c && depth == 0:
			return i
		case b == '\\':
			i++
		case b == '[':
			i += max(0, strings.IndexByte(pattern[i:], ']'))
		case b == '{':
			depth++
		case b == '}' && depth > 0:
			depth--
		}
	}
	return -1
}

func splitAtCommas(patterns string) []string {
	var parts []string
	for {
		comma := indexOutsideBraces(patterns, ',')
		if comma < 0 {
			return append(parts, patterns)
		}
		parts, patterns = append(parts, patterns[:comma]), patterns[comma+1:]
	}
}

// expandBraces turns a{b,c/d} into ab and ac/d.
func expandBraces(pattern string) ([]string, error) {
	var expanded []string
	for pending := []string{pattern}; len(pending) > 0; {
		next := pending[0]
		pending = pending[1:]
		open := indexOutsideBraces(next, '{')
		if open < 0 {
			expanded = append(expanded, next)
			continue
		}
		before, rest := next[:open], next[open+1:]
		end := indexOutsideBraces(rest, '}')
		if end < 0 {
			return nil, errors.New("a { is not closed")
		}
		for _, choice := range splitAtCommas(rest[:end]) {
			pending = append(pending, before+choice+rest[end+1:])
		}
		if len(expanded)+len(pending) > maxAlternatives {
			return nil, fmt.Errorf("its braces give more than %d alternatives", maxAlternatives)
		}
	}
	return expanded, nil
}

// nameMatcher compiles the pattern for one name, which has no braces left.
func nameMatcher(pattern string) (func(name string) bool, error) {
	// Hadoop also negates a class with "!".
	translated := []byte(pattern)
	for i := 0; i+1 < len(translated); i++ {
		if translated[i] == '\\' {
			i++
		} else if translated[i] == '[' && translated[i+1] == '!' {
			translated[i+1] = '^'
		}
	}
	pattern = string(translated)
	if _, err := path.Match(pattern, ""); err != nil {
		return nil, err
	}
	return func(name string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	}, nil
}
