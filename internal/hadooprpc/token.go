package hadooprpc

import (
	"maps"
	"slices"

	"github.com/iskra-engine/iskra/internal/vfs/sequence"
)

// A Token stands in for its owner's Kerberos ticket.
type Token struct {
	Identifier, Password []byte
	Kind, Service        string
}

// TokenIn decodes a TokenProto.
func TokenIn(m Message) Token {
	return Token{m.Get(1), m.Get(2), string(m.Get(3)), string(m.Get(4))}
}

// Credentials returns the bytes of Hadoop's class of that name, as YARN takes them for a container.
func Credentials(tokens []Token, secrets map[string][]byte) []byte {
	file := []byte("HDTS\x00")
	add := func(fields ...[]byte) {
		for _, field := range fields {
			file = append(sequence.AppendVInt(file, int64(len(field))), field...)
		}
	}
	file = sequence.AppendVInt(file, int64(len(tokens)))
	for _, t := range tokens {
		add([]byte(t.Service), t.Identifier, t.Password, []byte(t.Kind), []byte(t.Service))
	}
	file = sequence.AppendVInt(file, int64(len(secrets)))
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		add([]byte(name), secrets[name])
	}
	return file
}
