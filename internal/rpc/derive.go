package rpc

import (
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/hex"
	"errors"
)

// Derive returns 32 bytes that all holders of the secret agree on. They reveal neither
// the secret nor what is derived for another purpose.
func (s Secret) Derive(purpose string) ([]byte, error) {
	if s.text == nil {
		return nil, errors.New("no secret was loaded")
	}
	return hkdf.Key(sha256.New, []byte(*s.text), nil, purpose, sha256.Size)
}

// ForDriver returns the secret of one driver in cluster mode, on a cluster that is not
// trusted with s. Whoever has s can make it again. It panics if s was never loaded.
func (s Secret) ForDriver(id string) Secret {
	key, err := s.Derive("iskra secret of the driver " + id)
	if err != nil {
		panic(err)
	}
	return Secret{text: new(hex.EncodeToString(key))}
}
