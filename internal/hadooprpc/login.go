package hadooprpc

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/client"
)

// HelloBytes is the size of what a client sends first.
const HelloBytes = len(saslHello)

const (
	plainHello = "hrpc\x09\x00\x00"
	saslHello  = "hrpc\x09\x00\xdf"

	contextCall, saslCall = -3, -33

	saslSuccess, saslNegotiate, saslInitiate, saslResponse, saslWrap = 0, 1, 2, 4, 5
)

// A Login says who calls: the owner of Token if there is one, or else of the Kerberos ticket, or else User.
type Login struct {
	Token *Token

	Kerberos  func() (*client.Client, error)
	Principal string // the server's, in which _HOST stands for its name

	User string

	Protection string // hadoop.rpc.protection
}

// Begin logs in on a new connection to a host. What it returns signs or encrypts the bytes, if that
// was agreed. The connection's context is to be sent next.
func (l Login) Begin(conn net.Conn, host string) (net.Conn, error) {
	if l.Token == nil && l.Kerberos == nil {
		_, err := io.WriteString(conn, plainHello)
		return conn, err
	}
	if _, err := io.WriteString(conn, saslHello); err != nil {
		return nil, err
	}
	offer, err := exchange(conn, Message{}.Number(2, saslNegotiate))
	if err != nil {
		return nil, err
	}
	mechanism, prove := "GSSAPI", l.proveTicket
	if l.Token != nil {
		mechanism, prove = "DIGEST-MD5", l.proveToken
	}
	ways := offer.All(4)
	at := slices.IndexFunc(ways, func(way Message) bool { return string(way.Get(2)) == mechanism })
	switch {
	case at < 0 && l.Token != nil:
		return nil, errors.New("the server takes no tokens by DIGEST-MD5")
	case at < 0:
		return nil, errors.New("hadoop.security.authentication is kerberos here, but not on the server")
	}
	protector, err := prove(conn, host, ways[at])
	if err != nil || protector == nil {
		return conn, err
	}
	return &protected{Conn: conn, protector: protector}, nil
}

func exchange(conn net.Conn, request Message) (Message, error) {
	if err := writeFrame(conn, saslCall, request); err != nil {
		return nil, err
	}
	return readFrame(conn)
}

// initiate sends the first proof, by one of the ways that the server offered.
func initiate(conn net.Conn, way Message, proof []byte) (Message, error) {
	chosen := Message{}.Bytes(1, way.Get(1)).Bytes(2, way.Get(2)).Bytes(3, way.Get(3)).Bytes(4, way.Get(4))
	return exchange(conn, Message{}.Number(2, saslInitiate).Bytes(3, proof).Bytes(4, chosen))
}

// A quality is how well calls are protected. Its values are the bits of RFC 4752.
type quality byte

const (
	authentication quality = 1 << iota
	integrity
	privacy
)

var qualities = map[string]quality{"authentication": authentication, "integrity": integrity, "privacy": privacy}

// choose returns the first quality of the setting that the server offers too, so that nobody between the two can lower it.
func (l Login) choose(offered quality) (quality, error) {
	setting := cmp.Or(l.Protection, "authentication")
	for name := range strings.SplitSeq(setting, ",") {
		if q := qualities[strings.ToLower(strings.TrimSpace(name))]; q&offered != 0 {
			return q, nil
		}
	}
	return 0, fmt.Errorf("hadoop.rpc.protection is %q here, which the server does not offer; set it as the server has", setting)
}

// A protector signs or encrypts the packets of one connection. It counts them, each way apart.
type protector interface {
	wrap(plain []byte) ([]byte, error)
	unwrap(packet []byte) ([]byte, error)
}

var errForged = errors.New("an answer's signature is wrong")

// maxWrappedBytes leaves room for a signature in the 64 KiB that a server takes.
const maxWrappedBytes = 60 << 10

// A protected connection carries its bytes in packets, each the token of a SASL frame.
type protected struct {
	net.Conn
	protector
	unread []byte
}

func (p *protected) Write(b []byte) (written int, err error) {
	for part := range slices.Chunk(b, maxWrappedBytes) {
		packet, err := p.wrap(part)
		if err == nil {
			err = writeFrame(p.Conn, saslCall, Message{}.Number(2, saslWrap).Bytes(3, packet))
		}
		if err != nil {
			return written, err
		}
		written += len(part)
	}
	return written, nil
}

func (p *protected) Read(b []byte) (int, error) {
	for len(p.unread) == 0 {
		frame, err := readFrame(p.Conn)
		if err == nil {
			p.unread, err = p.unwrap(frame.Get(3))
		}
		if err != nil {
			return 0, err
		}
	}
	n := copy(b, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}
