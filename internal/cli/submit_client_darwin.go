package cli

import "syscall"

// endingWithParent asks for nothing, since macOS has no such thing. An orphan fails at its next query.
func endingWithParent() *syscall.SysProcAttr { return nil }
