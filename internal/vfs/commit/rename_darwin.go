package commit

import "golang.org/x/sys/unix"

const (
	renameNoReplace = unix.RENAME_EXCL
	renameExchange  = unix.RENAME_SWAP
)

func systemRename(from, to string, flags uint32) error { return unix.RenamexNp(from, to, flags) }
