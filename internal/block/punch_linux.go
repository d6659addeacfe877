package block

import (
	"os"

	"golang.org/x/sys/unix"
)

// punchHole frees part of a file early. Where it fails, the space comes back
// when the file is closed.
func punchHole(f *os.File, offset, size int64) {
	_ = unix.Fallocate(int(f.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, size)
}
