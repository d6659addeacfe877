//go:build !linux

package block

import "os"

// punchHole does nothing here: space comes back when the whole file is closed.
func punchHole(*os.File, int64, int64) {}
