package frame

import "github.com/iskra-engine/iskra/internal/sql/types"

// BadRow is the error for data that a task cannot take.
func BadRow(format string, args ...any) error {
	return types.Errorf("FAILED_EXECUTE_UDF", format, args...).Classed(types.Running)
}

// TwoSizes is the error for vectors that should have one.
func TwoSizes(a, b int) error {
	return BadRow("The vectors must have one size, but have %d and %d.", a, b)
}

// NoWeight is the error of a step whose rows, if it has any, do not count.
func NoWeight(step string) error {
	return types.Invalid("%s has nothing to learn from: there are no rows, or their weights are all zero.", step)
}

func malformed(column string, err error) error {
	return BadRow("The column `%s` has a vector that is malformed: %v.", column, err)
}
