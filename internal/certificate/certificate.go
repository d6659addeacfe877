// Package certificate makes the TLS certificates that browsers and gRPC clients check.
// They take no Ed25519, which package rpc uses, so every key here is ECDSA on P-256.
//
// A certificate either signs itself, and can sign no other, or comes from the
// [Authority] that a cluster's secret implies. Start with that.
package certificate

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"math/big"
	"net"
	"time"

	"github.com/iskra-engine/iskra/internal/rpc"
)

// SelfSigned returns a new certificate for a host and for localhost, and its key, as PEM.
func SelfSigned(host string) ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	// It has no KeyUsage: with one that cannot sign certificates, gRPC in Python would not see that it signed itself.
	template := forServer(host, host, time.Now(), 10)
	template.DNSNames = append(template.DNSNames, "localhost")
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	encodedKey, err := x509.MarshalPKCS8PrivateKey(key)
	return append(PEM(signed), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encodedKey})...), err
}

// Derived returns a self-signed certificate for a host, which is the same for every holder of a secret.
// An [Authority] will not do for gRPC in Python, which refuses any root that is limited to some addresses.
func Derived(s rpc.Secret, host string) (tls.Certificate, error) {
	key, err := deriveKey(s, "iskra self-signed certificate of "+host)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := forServer(host, host, time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC), 100)
	template.SerialNumber = big.NewInt(1)
	signed, err := x509.CreateCertificate(nil, template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key}, err
}

// PEM encodes a signed certificate as people pass it around.
func PEM(signed []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
}

func forServer(title, host string, from time.Time, years int) *x509.Certificate {
	template := newTemplate(title, from, years)
	if ip := net.ParseIP(host); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{host}
	}
	return template
}

// newTemplate starts a day early, for clocks that disagree.
func newTemplate(title string, from time.Time, years int) *x509.Certificate {
	return &x509.Certificate{
		Subject:   pkix.Name{Organization: []string{"Iskra"}, CommonName: title},
		NotBefore: from.AddDate(0, 0, -1), NotAfter: from.AddDate(years, 0, 0),
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}, BasicConstraintsValid: true,
	}
}
