package vectest

import (
	"fmt"
	"strings"
)

// Key returns a text that is the same for two values exactly if GROUP BY takes
// them to be equal.
func Key(value any) string {
	switch x := value.(type) {
	case string:
		return `"` + x + `"`
	case float32:
		return fmt.Sprint(x + 0)
	case float64:
		return fmt.Sprint(x + 0)
	case []any:
		parts := make([]string, len(x))
		for i, element := range x {
			parts[i] = Key(element)
		}
		return "[" + strings.Join(parts, " ") + "]"
	}
	return fmt.Sprint(value)
}
