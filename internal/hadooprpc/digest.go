package hadooprpc

import (
	"bytes"
	"crypto/cipher"
	"crypto/des"
	"crypto/hmac"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
)

var (
	directive       = regexp.MustCompile(`([\w-]+)="([^"]*)"`)
	digestQualities = map[quality]string{authentication: "auth", integrity: "auth-int", privacy: "auth-conf"}
)

// proveToken shows by DIGEST-MD5 (RFC 2831) that both ends know the token's password.
func (l Login) proveToken(conn net.Conn, _ string, way Message) (protector, error) {
	challenge := map[string]string{}
	for _, found := range directive.FindAllStringSubmatch(string(way.Get(5)), -1) {
		challenge[found[1]] = found[2]
	}
	offers := func(name, value string) bool { return slices.Contains(strings.Split(challenge[name], ","), value) }
	var offered quality
	for q, name := range digestQualities {
		if offers("qop", name) && (q != privacy || offers("cipher", "3des")) {
			offered |= q
		}
	}
	q, err := l.choose(offered)
	if err != nil {
		return nil, err
	}
	user, uri, own := base64.StdEncoding.EncodeToString(l.Token.Identifier), fmt.Sprintf("%s/%s", way.Get(3), way.Get(4)), rand.Text()
	secret := digest([]byte(user+":"+challenge["realm"]+":"), base64.StdEncoding.EncodeToString(l.Token.Password))
	session := digest(secret, ":"+challenge["nonce"]+":"+own)
	proof := func(method string) string {
		request := method + ":" + uri
		if q != authentication {
			request += ":" + strings.Repeat("0", 32)
		}
		return fmt.Sprintf("%x", md5.Sum(fmt.Appendf(nil, "%x:%s:00000001:%s:%s:%x", session, challenge["nonce"], own, digestQualities[q], digest(nil, request))))
	}
	response := fmt.Appendf(nil, `charset=utf-8,username="%s",realm="%s",nonce="%s",nc=00000001,cnonce="%s",digest-uri="%s",response=%s,qop=%s`,
		user, challenge["realm"], challenge["nonce"], own, uri, proof("AUTHENTICATE"), digestQualities[q])
	if q == privacy {
		response = append(response, `,cipher="3des"`...)
	}
	verdict, err := initiate(conn, way, response)
	switch {
	case err != nil:
		return nil, err
	case verdict.Uint(2) != saslSuccess || string(verdict.Get(3)) != "rspauth="+proof(""):
		return nil, errors.New("the server does not know the token's password")
	case q == authentication:
		return nil, nil
	}
	return &digestProtector{
		out: newDigestStream(session, "client-to-server", q, cipher.NewCBCEncrypter),
		in:  newDigestStream(session, "server-to-client", q, cipher.NewCBCDecrypter),
	}, nil
}

func digest(head []byte, tail string) []byte {
	sum := md5.Sum(append(slices.Clip(head), tail...))
	return sum[:]
}

// A digestProtector makes these packets. Under privacy, all but the last six bytes are encrypted.
//
//	| message | padding, under privacy | 10 bytes of HMAC | u16 1 | u32 sequence number |
type digestProtector struct{ out, in digestStream }

const macBytes, trailerBytes = 10, 6

type digestStream struct {
	signingKey []byte
	cipher     cipher.BlockMode // nil under integrity
	sequence   uint32
}

func newDigestStream(session []byte, direction string, q quality, mode func(cipher.Block, []byte) cipher.BlockMode) digestStream {
	s := digestStream{signingKey: digest(session, "Digest session key to "+direction+" signing key magic constant")}
	if q == privacy {
		key := digest(session, "Digest H(A1) to "+direction+" sealing key magic constant")
		block, _ := des.NewTripleDESCipher(slices.Concat(desKey(key[:7]), desKey(key[7:14]), desKey(key[:7]))) // of the right size
		s.cipher = mode(block, key[8:])
	}
	return s
}

// desKey spreads 56 bits over eight bytes, whose lowest bits DES ignores.
func desKey(seven []byte) []byte {
	bits, key := binary.BigEndian.Uint64(append([]byte{0}, seven...)), make([]byte, 8)
	for i := range key {
		key[i] = byte(bits>>(49-7*i)) << 1
	}
	return key
}

// sign returns what follows the next message.
func (s *digestStream) sign(message []byte) []byte {
	number := binary.BigEndian.AppendUint32(nil, s.sequence)
	s.sequence++
	mac := hmac.New(md5.New, s.signingKey)
	mac.Write(number)
	mac.Write(message)
	return slices.Concat(mac.Sum(nil)[:macBytes], []byte{0, 1}, number)
}

func (d *digestProtector) wrap(plain []byte) ([]byte, error) {
	if d.out.cipher == nil {
		return slices.Concat(plain, d.out.sign(plain)), nil
	}
	padding := des.BlockSize - (len(plain)+macBytes)%des.BlockSize
	packet := slices.Concat(plain, bytes.Repeat([]byte{byte(padding)}, padding), d.out.sign(plain))
	d.out.cipher.CryptBlocks(packet, packet[:len(packet)-trailerBytes])
	return packet, nil
}

func (d *digestProtector) unwrap(packet []byte) ([]byte, error) {
	end := len(packet) - macBytes - trailerBytes
	if end < 1 || d.in.cipher != nil && (end+macBytes)%des.BlockSize != 0 {
		return nil, errForged
	}
	plain := packet[:end]
	if d.in.cipher != nil {
		d.in.cipher.CryptBlocks(packet, packet[:end+macBytes])
		plain = plain[:max(0, end-int(plain[end-1]))]
	}
	if !hmac.Equal(packet[end:], d.in.sign(plain)) {
		return nil, errForged
	}
	return plain, nil
}
