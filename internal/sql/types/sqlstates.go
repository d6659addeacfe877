package types

import (
	_ "embed"
	"strings"
)

// sqlStates has a line for each of Spark's error conditions: its name and SQLSTATE.
//
//go:embed sqlstates.txt
var sqlStates string

// sqlStateOf searches the text, so that a process with no errors pays nothing.
func sqlStateOf(condition string) string {
	for line := range strings.Lines(sqlStates) {
		if state, ok := strings.CutPrefix(line, condition+" "); ok {
			return strings.TrimSpace(state)
		}
	}
	return ""
}
