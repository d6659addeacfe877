package types

import "fmt"

// Literal returns a value as SQL would write it.
func Literal(t *Type, value any) string { return fmt.Sprint(value) }
