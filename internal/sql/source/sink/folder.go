package sink

import (
	"fmt"
	"strings"
)

// Folder returns the name of the folder for the rows in which a partition column
// has a value, given as text. NULL is the same as the empty text.
func Folder(column, value string) string {
	if value == "" {
		value = "__HIVE_DEFAULT_PARTITION__"
	}
	return escapeFolder(column) + "=" + escapeFolder(value)
}

func escapeFolder(text string) string {
	var escaped []byte
	for _, c := range []byte(text) {
		if c < ' ' || strings.IndexByte("\"#%'*/:=?\\\x7f{[]^", c) >= 0 {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		} else {
			escaped = append(escaped, c)
		}
	}
	return string(escaped)
}
