package conf

import "golang.org/x/sys/unix"

// MachineMemory returns the bytes of physical memory.
func MachineMemory() int64 {
	bytes, _ := unix.SysctlUint64("hw.memsize") // present on every macOS
	return int64(bytes)
}
