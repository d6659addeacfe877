package vfs

import "errors"

// ErrChanged means that a file is no longer the one that was listed.
var ErrChanged = Permanent(errors.New("the file changed after it was listed"))

type permanentError struct{ error }

func (e *permanentError) Unwrap() error { return e.error }

// Permanent marks err as a fault of the input itself. Its text is unchanged.
func Permanent(err error) error { return &permanentError{err} }

// IsPermanent reports whether another attempt would fail in the same way, as it
// does on undecodable bytes, corrupt data, an overlong line and [ErrChanged].
func IsPermanent(err error) bool {
	_, ok := errors.AsType[*permanentError](err)
	return ok
}
