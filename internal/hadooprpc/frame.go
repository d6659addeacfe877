// Package hadooprpc is a client of Hadoop's RPC protocol, which no library offers.
//
//	| "hrpc" | version | service class | authentication |   once, from the client
//	| u32 size | varint size, header | varint size, message ... |   for each call and answer
//
// Start with [Client]. login.go begins a connection, by a name, a token (digest.go) or Kerberos (gssapi.go).
package hadooprpc

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

const maxFrameBytes = 128 << 20 // ipc.maximum.response.length

var errNotHadoop = errors.New("the server does not speak Hadoop's RPC")

// An Exception is a server's refusal.
type Exception struct {
	Class   string // without its package
	Message string // without its stack
}

// NewException takes the class and the text as a server sends them.
func NewException(class, text string) *Exception {
	text, _, _ = strings.Cut(text, "\n\tat ")
	return &Exception{class[strings.LastIndexAny(class, ".$")+1:], strings.TrimSpace(text)}
}

func (e *Exception) Error() string { return e.Class + ": " + e.Message }

// IsTemporary reports whether the server stands by, is starting or is overloaded.
func (e *Exception) IsTemporary() bool {
	return slices.Contains([]string{"StandbyException", "RetriableException", "RMNotYetActiveException", "NMNotYetReadyException"}, e.Class)
}

// IsException reports whether an error is an [Exception] of a class.
func IsException(err error, class string) bool {
	e, ok := errors.AsType[*Exception](err)
	return ok && e.Class == class
}

func writeFrame(w io.Writer, call int32, messages ...Message) error {
	const protocolBuffer, finalPacket = 2, 0
	header := Message{}.Number(1, protocolBuffer).Number(2, finalPacket).Number(3, protowire.EncodeZigZag(int64(call))).Bytes(4, nil)
	frame := protowire.AppendBytes(make([]byte, 4), header)
	for _, m := range messages {
		frame = protowire.AppendBytes(frame, m)
	}
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
	_, err := w.Write(frame)
	return err
}

// readFrame returns an answer's message, or the exception in its header.
func readFrame(r io.Reader) (Message, error) {
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return nil, err
	} else if size > maxFrameBytes {
		return nil, errNotHadoop
	}
	frame := make([]byte, size)
	if _, err := io.ReadFull(r, frame); err != nil {
		return nil, err
	}
	header, n := protowire.ConsumeBytes(frame)
	if n < 0 {
		return nil, errNotHadoop
	} else if h := Message(header); h.Uint(2) != 0 {
		return nil, NewException(string(h.Get(4)), string(h.Get(5)))
	}
	message, _ := protowire.ConsumeBytes(frame[n:])
	return message, nil
}
