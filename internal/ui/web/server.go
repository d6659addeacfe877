// Package web is the HTTP server behind every page: the master's, the workers', an
// application's and the history server's.
//
// The files of the pages hold no data, and anyone may have them. Everything else needs the
// token that the cluster's secret implies, in a header. There are no cookies, since all
// the ports of a host share them. Beyond loopback, nothing but a redirect leaves without TLS.
//
// Short-lived drivers listen too, so certificates and hashes wait for the first request.
// Start with Listen, then guard.go.
package web

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/iskra-engine/iskra/internal/certificate"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/rpc"
)

const (
	certificateKey = "spark.iskra.ui.tls.certificate"
	privateKeyKey  = "spark.iskra.ui.tls.key"
	retriesKey     = "spark.port.maxRetries"
)

const (
	requestTimeout  = 10 * time.Second // includes the TLS handshake
	responseTimeout = 5 * time.Minute  // allows for a profile or a download
	idleTimeout     = time.Minute
	maxHeaderBytes  = 64 << 10
	maxBodyBytes    = 64 << 10
)

// A Config says where a server listens.
type Config struct {
	Bind string // Host if empty, else 127.0.0.1
	// Host is the name in the URL and the certificate, beyond loopback. SPARK_PUBLIC_DNS
	// beats it, and Bind stands in for it.
	Host       string
	Port       int // or the next free one; 0 is any
	Secret     rpc.Secret
	Properties *conf.Conf // may be nil
}

// Routes are what a server answers.
type Routes struct {
	Pages fs.FS        // files for anyone, with index.html at the root
	Data  http.Handler // all other requests, once they have shown the token
	// OpenOnLoopback are paths of Data that any user of this machine may GET. See [Anonymous].
	OpenOnLoopback []string
}

// A Server is an open port.
type Server struct {
	URL string // with no credential, and no slash at the end

	secret    rpc.Secret
	listeners []*listener
	http      http.Server
}

// Listen opens the port, at 127.0.0.1 as well as where it is told to. Requests wait for Serve.
func Listen(c Config) (*Server, error) { return listen(c, listenFrom) }

func listen(c Config, open func(bind string, port, retries int) ([]*listener, error)) (*Server, error) {
	if Token(c.Secret) == "" {
		return nil, errors.New("the web UI needs the cluster's secret")
	}
	r := cmp.Or(c.Properties, conf.New()).Reader()
	retries, certificateFile, keyFile := r.Int(retriesKey, 16), r.String(certificateKey, ""), r.String(privateKeyKey, "")
	switch {
	case r.Err() != nil:
		return nil, r.Err()
	case retries < 0:
		return nil, fmt.Errorf("%s is %d, but must not be negative", retriesKey, retries)
	case (certificateFile == "") != (keyFile == ""):
		return nil, fmt.Errorf("set both %s and %s, or neither", certificateKey, privateKeyKey)
	}
	c.Bind = cmp.Or(c.Bind, c.Host, localhost)
	listeners, err := open(c.Bind, c.Port, retries)
	if err != nil {
		return nil, fmt.Errorf("opening the web UI's port: %w", err)
	}
	s := &Server{secret: c.Secret, listeners: listeners}
	s.http = http.Server{
		ReadTimeout: requestTimeout, WriteTimeout: responseTimeout, IdleTimeout: idleTimeout,
		MaxHeaderBytes: maxHeaderBytes, ConnContext: withConn,
	}
	address := listeners[0].Addr().(*net.TCPAddr)
	if address.IP.IsLoopback() {
		s.URL = "http://" + address.String()
		return s, nil
	}
	host, err := c.publicHost()
	if err == nil {
		listeners[0].tls, err = tlsConfig(host, c.Secret, certificateFile, keyFile)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	s.URL = "https://" + net.JoinHostPort(host, strconv.Itoa(address.Port))
	return s, nil
}

func (c Config) publicHost() (string, error) {
	host := cmp.Or(os.Getenv("SPARK_PUBLIC_DNS"), c.Host, c.Bind)
	if net.ParseIP(host).IsUnspecified() {
		return os.Hostname()
	}
	return host, nil
}

func tlsConfig(host string, secret rpc.Secret, certificateFile, keyFile string) (*tls.Config, error) {
	if certificateFile != "" {
		given, err := tls.LoadX509KeyPair(certificateFile, keyFile)
		if err != nil {
			return nil, fmt.Errorf("%s and %s: %w", certificateKey, privateKeyKey, err)
		}
		return &tls.Config{Certificates: []tls.Certificate{given}}, nil
	}
	return certificate.Serving(secret, host), nil
}

// Serve starts to answer requests, and returns at once. Call it only once.
func (s *Server) Serve(routes Routes) {
	s.http.Handler = http.MaxBytesHandler(&guard{Routes: routes, url: s.URL, token: Token(s.secret)}, maxBodyBytes)
	for _, l := range s.listeners {
		go s.http.Serve(l) // which fails only once it is closed
	}
}

// Close frees the port, and cuts off the requests that are under way.
func (s *Server) Close() {
	s.http.Close()
	for _, l := range s.listeners {
		l.Close()
	}
}
