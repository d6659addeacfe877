package ship

import "bytes"

// A GlobalSet is an immutable set of the application's package-level variables.
// The zero value is empty.
type GlobalSet struct {
	flags string // a byte for each global of the program; no trailing zeros
}

const (
	reached   = 1 << iota // it should be shipped
	required              // so surely that it is an error if it cannot be
	mayChange             // tasks were not proved to only read it
)

func newGlobalSet(flags []byte) GlobalSet {
	return GlobalSet{string(bytes.TrimRight(flags, "\x00"))}
}

// Union returns the variables that are in either set.
func (s GlobalSet) Union(other GlobalSet) GlobalSet {
	if len(s.flags) < len(other.flags) {
		s, other = other, s
	}
	var merged []byte
	for i := range len(other.flags) {
		if other.flags[i]&^s.flags[i] == 0 {
			continue
		}
		if merged == nil {
			merged = []byte(s.flags)
		}
		merged[i] |= other.flags[i]
	}
	if merged == nil {
		return s
	}
	return GlobalSet{string(merged)}
}
