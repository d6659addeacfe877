package hadooprpc

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"github.com/jcmturner/gokrb5/v8/types"
)

// ServerPrincipal puts a server's name in place of _HOST.
func ServerPrincipal(pattern, host string) string {
	return strings.Replace(pattern, "/_HOST", "/"+strings.ToLower(host), 1)
}

// proveTicket logs in by Kerberos (RFC 4752). The server proves itself by signing its offer with the ticket's key.
func (l Login) proveTicket(conn net.Conn, host string, way Message) (protector, error) {
	kerberos, err := l.Kerberos()
	if err != nil {
		return nil, err
	}
	defer kerberos.Destroy()
	service, _, _ := strings.Cut(ServerPrincipal(l.Principal, host), "@")
	ticket, key, err := kerberos.GetServiceTicket(service)
	if err != nil {
		return nil, fmt.Errorf("no Kerberos ticket for %s: %v", service, err)
	}
	request, err := spnego.NewKRB5TokenAPREQ(kerberos, ticket, key, []int{gssapi.ContextFlagInteg, gssapi.ContextFlagConf}, nil)
	if err != nil {
		return nil, err
	}
	proof, err := request.Marshal()
	if err != nil {
		return nil, err
	}
	challenge, err := initiate(conn, way, proof)
	if err != nil {
		return nil, err
	}
	g := &gssProtector{key: key}
	offer, err := g.unwrap(challenge.Get(3))
	if err != nil || len(offer) != 4 {
		return nil, errors.New("the server did not prove that it is " + service)
	}
	q, err := l.choose(quality(offer[0]))
	if err != nil {
		return nil, err
	}
	choice, err := g.wrap([]byte{byte(q), 0xff, 0xff, 0xff}) // and the largest packet that may come
	if err == nil {
		_, err = exchange(conn, Message{}.Number(2, saslResponse).Bytes(3, choice))
	}
	if g.sealed = q == privacy; err != nil || q == authentication {
		return nil, err
	}
	return g, nil
}

// A gssProtector makes the wrap tokens of RFC 4121. The library has only those that are not sealed.
//
//	| 5, 4 | flags | 0xff | u16 filler size | u16 rotation | u64 sequence number | encrypted: message, filler, that header |
type gssProtector struct {
	key      types.EncryptionKey
	sealed   bool
	sent     uint64
	received *uint64 // the number of the last packet, of which the first is the server's to choose
}

const sealedFlag = 2

func (g *gssProtector) wrap(plain []byte) ([]byte, error) {
	defer func() { g.sent++ }()
	if g.sealed {
		header := binary.BigEndian.AppendUint64([]byte{5, 4, sealedFlag, 0xff, 0, 0, 0, 0}, g.sent)
		sealed, err := crypto.GetEncryptedData(slices.Concat(plain, header), g.key, keyusage.GSSAPI_INITIATOR_SEAL, 0)
		return append(header, sealed.Cipher...), err
	}
	token := gssapi.WrapToken{SndSeqNum: g.sent, Payload: plain}
	if err := token.SetCheckSum(g.key, keyusage.GSSAPI_INITIATOR_SEAL); err != nil {
		return nil, err
	}
	token.EC = uint16(len(token.CheckSum))
	return token.Marshal()
}

func (g *gssProtector) unwrap(packet []byte) ([]byte, error) {
	var token gssapi.WrapToken
	if token.Unmarshal(packet, true) != nil || *cmp.Or(g.received, new(token.SndSeqNum-1))+1 != token.SndSeqNum {
		return nil, errForged
	}
	if g.received = &token.SndSeqNum; !g.sealed {
		if ok, _ := token.Verify(g.key, keyusage.GSSAPI_ACCEPTOR_SEAL); !ok {
			return nil, errForged
		}
		return token.Payload, nil
	}
	const leastSealed = 2*gssapi.HdrLen + 28 // with the confounder and the shortest checksum of AES
	if len(packet) < leastSealed {
		return nil, errForged
	}
	plain, err := crypto.DecryptMessage(packet[gssapi.HdrLen:], g.key, keyusage.GSSAPI_ACCEPTOR_SEAL)
	end := len(plain) - gssapi.HdrLen - int(token.EC)
	if err != nil || end < 0 || !bytes.HasSuffix(plain, packet[:gssapi.HdrLen]) {
		return nil, errForged
	}
	return plain[:end], nil
}
