package codec

import (
	"bytes"
	"encoding"
	"unsafe"
)

func (o *op) marshal(at unsafe.Pointer) ([]byte, error) {
	return o.owner.pointer(at).(encoding.BinaryMarshaler).MarshalBinary()
}

func (o *op) unmarshal(at unsafe.Pointer, data []byte) (err error) {
	defer catchCorruption(&err)
	// Many unmarshalers keep their argument although they should not, and frames are shared.
	return o.owner.pointer(at).(encoding.BinaryUnmarshaler).UnmarshalBinary(bytes.Clone(data))
}
