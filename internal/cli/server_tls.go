package cli

import (
	"crypto/tls"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/iskra-engine/iskra/internal/certificate"
)

func (f *serverFlags) tlsConfig(notes io.Writer, host string) (*tls.Config, error) {
	var pair tls.Certificate
	var err error
	switch {
	case f.certificate != "":
		pair, err = tls.LoadX509KeyPair(f.certificate, f.key)
	case f.deployed:
		return deployedTLS(host)
	default:
		pair, err = ownCertificate(notes, host)
	}
	if err != nil {
		return nil, fmt.Errorf("the server's certificate: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}}, nil
}

// ownCertificate keeps its certificate from run to run, so that clients are given it once.
func ownCertificate(notes io.Writer, host string) (tls.Certificate, error) {
	dir, err := serverDir()
	if err != nil {
		return tls.Certificate{}, err
	}
	// The private file holds the certificate too, so the two cannot disagree.
	private, public := filepath.Join(dir, "connect-"+host+".key"), filepath.Join(dir, "connect-"+host+".crt")
	pair, err := tls.LoadX509KeyPair(private, private)
	if err != nil || time.Now().AddDate(1, 0, 0).After(pair.Leaf.NotAfter) {
		both, err := certificate.SelfSigned(host)
		if err != nil {
			return pair, err
		}
		if err := writePrivately(private, both); err != nil {
			return pair, err
		}
		if pair, err = tls.X509KeyPair(both, both); err != nil {
			return pair, err
		}
	}
	noteTrust(notes, public)
	return pair, os.WriteFile(public, certificate.PEM(pair.Leaf.Raw), 0o644)
}

func noteTrust(notes io.Writer, path string) {
	fmt.Fprintf(notes, "Clients must trust %s; for PySpark, name a copy in GRPC_DEFAULT_SSL_ROOTS_FILE_PATH\n", path)
}
