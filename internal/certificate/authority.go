package certificate

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"math/big"
	"net"
	"net/netip"
	"regexp"
	"strings"
	"time"

	"github.com/iskra-engine/iskra/internal/rpc"
)

// An Authority vouches for the hosts of a cluster. Every holder of the secret derives
// the same one, so nothing is stored or copied, and people trust one certificate.
type Authority struct {
	secret rpc.Secret
	key    *ecdsa.PrivateKey
	keyID  []byte
}

// NewAuthority returns the authority of a cluster.
func NewAuthority(s rpc.Secret) (*Authority, error) {
	key, err := deriveKey(s, "iskra certificate authority")
	if err != nil {
		return nil, err
	}
	public, err := key.PublicKey.Bytes()
	digest := sha256.Sum256(public)
	return &Authority{s, key, digest[:20]}, err
}

func deriveKey(s rpc.Secret, purpose string) (*ecdsa.PrivateKey, error) {
	for attempt := 0; ; attempt++ {
		scalar, err := s.Derive(fmt.Sprintf("%s %d", purpose, attempt))
		if err != nil {
			return nil, err
		}
		// One number in four billion is too large for the curve.
		if key, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), scalar); err == nil {
			return key, nil
		}
	}
}

func (a *Authority) template(now time.Time) *x509.Certificate {
	template := newTemplate(fmt.Sprintf("Iskra cluster %x", a.keyID[:4]), now, 10)
	template.IsCA, template.MaxPathLenZero = true, true
	template.KeyUsage, template.SubjectKeyId = x509.KeyUsageCertSign, a.keyID
	return template
}

// Issue returns a host's certificate. It is the same throughout a calendar year, so an
// exception that a person has made for it in a browser outlasts a restart.
func (a *Authority) Issue(host string, now time.Time) (*tls.Certificate, error) {
	year := now.UTC().Year()
	name := fmt.Sprintf("iskra certificate of %s in %d", host, year)
	key, err := deriveKey(a.secret, name)
	if err != nil {
		return nil, err
	}
	// OpenSSL would hold a title that looks like a domain, as an address does, to the limits
	// on domains. Apple's systems take nothing that lasts over 825 days.
	template := forServer("Iskra web UI", host, time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC), 2)
	serial := sha256.Sum256([]byte(name))
	template.SerialNumber, template.KeyUsage = new(big.Int).SetBytes(serial[:16]), x509.KeyUsageDigitalSignature
	// With no source of randomness, the signature is RFC 6979's.
	signed, err := x509.CreateCertificate(nil, template, a.template(now), key.Public(), a.key)
	if err != nil {
		return nil, fmt.Errorf("making a certificate for %s: %w", host, err)
	}
	return &tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key}, nil
}

// Serving returns the TLS configuration of a host, by the authority of a secret. Issuing
// a certificate costs about as much as the handshake, and this way none ever expires.
func Serving(s rpc.Secret, host string) *tls.Config {
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		authority, err := NewAuthority(s)
		if err != nil {
			return nil, err
		}
		return authority.Issue(host, time.Now())
	}}
}

// Private lists the networks and domains that no site on the Internet can have.
var Private = []string{
	"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7", "internal", "local", "home.arpa",
}

// Root returns the certificate that people trust, as PEM. It is good only for the given
// addresses, networks and domains, or else whoever holds the secret could pose as any site.
// Roots with different limits all vouch for the same certificates.
func (a *Authority) Root(limits []string, now time.Time) ([]byte, error) {
	template := a.template(now)
	template.PermittedDNSDomainsCritical = true
	isDomain := regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`).MatchString
	for _, limit := range limits {
		if address, err := netip.ParseAddr(limit); err == nil {
			limit = netip.PrefixFrom(address, address.BitLen()).String()
		}
		if _, network, err := net.ParseCIDR(limit); err == nil {
			template.PermittedIPRanges = append(template.PermittedIPRanges, network)
		} else if isDomain(limit) {
			template.PermittedDNSDomains = append(template.PermittedDNSDomains, strings.ToLower(limit))
		} else {
			return nil, fmt.Errorf("%q is not an address, a network such as 10.1.0.0/16, or a domain such as spark.example.com", limit)
		}
	}
	// A kind of name with nothing listed would have no limit at all.
	if template.PermittedDNSDomains == nil {
		template.PermittedDNSDomains = []string{"invalid"}
	}
	if template.PermittedIPRanges == nil {
		template.PermittedIPRanges = []*net.IPNet{{IP: make(net.IP, net.IPv4len), Mask: net.CIDRMask(32, 32)}}
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, a.key.Public(), a.key)
	return PEM(signed), err
}
