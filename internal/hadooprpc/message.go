package hadooprpc

import (
	"encoding/binary"

	"google.golang.org/protobuf/encoding/protowire"
)

// A Message is an encoded protocol buffer.
type Message []byte

// Number adds a field.
func (m Message) Number(field protowire.Number, n uint64) Message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), n)
}

// Bytes adds a field.
func (m Message) Bytes(field protowire.Number, b []byte) Message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), b)
}

// Text adds a field, unless the text is empty.
func (m Message) Text(field protowire.Number, text string) Message {
	if text == "" {
		return m
	}
	return m.Bytes(field, []byte(text))
}

// All returns the values of a field, of which a number is its varint. It stops at anything malformed.
func (m Message) All(field protowire.Number) (values []Message) {
	for len(m) > 0 {
		number, kind, size := protowire.ConsumeField(m)
		if size < 0 {
			break
		}
		if value := m[protowire.SizeTag(number):size]; number == field && kind == protowire.BytesType {
			value, _ = protowire.ConsumeBytes(value)
			values = append(values, value)
		} else if number == field {
			values = append(values, value)
		}
		m = m[size:]
	}
	return values
}

// Get returns the value of a field, or nil.
func (m Message) Get(field protowire.Number) Message {
	if all := m.All(field); all != nil {
		return all[len(all)-1]
	}
	return nil
}

// Uint returns the number in a field, or zero.
func (m Message) Uint(field protowire.Number) uint64 {
	n, _ := binary.Uvarint(m.Get(field))
	return n
}
