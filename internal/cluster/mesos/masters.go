package mesos

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/dial"
)

const (
	// answerTime is the one that Mesos's documentation suggests.
	answerTime   = 75 * time.Second
	connectTime  = 5 * time.Second
	maxRedirects = 3
)

// masters finds the leading master, and asks things of it.
type masters struct {
	url       string   // for messages
	scheme    string   // empty unless the user has chosen one
	addrs     []string // of the masters, or of ZooKeeper
	zooKeeper *zooKeeper

	principal, password string
	http                *http.Client

	mu     sync.Mutex
	leader string // host:port, as last found
	home   string // the URL of its web UI
}

// parseMasters reads mesos://[http[s]://]HOST:PORT[,HOST:PORT...] and mesos://zk://HOST:PORT[,...]/PATH.
func parseMasters(masterURL string) (*masters, error) {
	rest := strings.TrimPrefix(masterURL, "mesos://")
	m := &masters{url: masterURL}
	if scheme, after, ok := strings.Cut(rest, "://"); ok {
		m.scheme, rest = scheme, after
	}
	if strings.Contains(rest, "@") {
		return nil, errors.New("a Mesos master's URL must hold no credentials: use spark.mesos.principal and spark.mesos.secret")
	}
	hosts, path, _ := strings.Cut(rest, "/")
	m.addrs = strings.Split(hosts, ",")
	malformed := slices.ContainsFunc(m.addrs, func(addr string) bool {
		host, port, err := net.SplitHostPort(addr)
		return err != nil || host == "" || port == ""
	})
	if m.scheme == "zk" && path != "" {
		m.scheme, m.zooKeeper, path = "", &zooKeeper{servers: m.addrs, path: "/" + strings.TrimSuffix(path, "/")}, ""
	}
	if malformed || path != "" || !slices.Contains([]string{"", "http", "https"}, m.scheme) {
		return nil, fmt.Errorf("master URL %q: want mesos://HOST:PORT, mesos://https://HOST:PORT or mesos://zk://HOST:PORT/PATH, with commas between several hosts", masterURL)
	}
	m.http = &http.Client{
		Transport:     &http.Transport{DialContext: dial.Dialer{Connect: connectTime}.DialContext, ResponseHeaderTimeout: answerTime, TLSHandshakeTimeout: connectTime},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return m, nil
}

// page returns the URL of the leader's web UI.
func (m *masters) page() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.home
}

// schemeOf keeps the principal's password and the application's secret off the
// network, unless the user has chosen otherwise. It applies to redirects too.
func (m *masters) schemeOf(ctx context.Context, addr string) string {
	if m.scheme != "" {
		return m.scheme
	}
	host, _, _ := net.SplitHostPort(addr)
	ips, err := net.DefaultResolver.LookupIP(ctx, "ip", host)
	if err != nil || slices.ContainsFunc(ips, func(ip net.IP) bool { return !ip.IsLoopback() }) {
		return "https"
	}
	return "http"
}

// explainTLS adds advice if a master may have failed only because it has no TLS.
func (m *masters) explainTLS(request *http.Request, err error) error {
	op, _ := errors.AsType[*net.OpError](err)
	_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if m.scheme != "" || request.URL.Scheme != "https" || isUntrusted || op != nil && op.Op == "dial" {
		return err
	}
	return fmt.Errorf("%w. Beyond this machine TLS is used, since secrets are sent. If the master has none and you trust the network, "+
		"write mesos://http://%s, or set %s=true", err, request.URL.Host, plainKey)
}

// A redirect is the answer of a master that does not lead. It holds the one that does.
type redirect string

func (r redirect) Error() string { return "the leading master is now " + string(r) }

// askLeader tries the last known leader and then each master, and follows their redirects.
// The caller closes the response's body. It gets a [protocol.Refused] if the leader says no.
func (m *masters) askLeader(ctx context.Context, path string, body any) (_ *http.Response, leader string, err error) {
	m.mu.Lock()
	last := m.leader
	m.mu.Unlock()
	var response *http.Response
	try := func(addr string) (settled bool) {
		for range maxRedirects {
			response, err = m.ask(ctx, addr, path, "", body)
			to, redirected := errors.AsType[redirect](err)
			if leader = addr; !redirected {
				break
			}
			addr = string(to)
		}
		_, refused := errors.AsType[protocol.Refused](err)
		return err == nil || refused
	}
	if last == "" || !try(last) {
		candidates := m.addrs
		if m.zooKeeper != nil {
			candidates, err = m.zooKeeper.leader(ctx)
		}
		if !slices.ContainsFunc(candidates, try) {
			return nil, "", fmt.Errorf("cannot reach the Mesos master at %s: %w", m.url, err)
		}
	}
	home := m.schemeOf(ctx, leader) + "://" + leader
	m.mu.Lock()
	defer m.mu.Unlock()
	m.leader, m.home = leader, home
	return response, leader, err
}

// ask makes one request of one master: a POST, or a GET if there is no body.
func (m *masters) ask(ctx context.Context, addr, path, stream string, body any) (*http.Response, error) {
	method, encoded := http.MethodGet, []byte(nil)
	if body != nil {
		var err error
		if encoded, err = json.Marshal(body, jsontext.AllowInvalidUTF8(true)); err != nil { // a reason may quote anything
			return nil, err
		}
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, m.schemeOf(ctx, addr)+"://"+addr+path, bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json")
	if stream != "" {
		request.Header.Set(streamHeader, stream)
	}
	if m.password != "" {
		request.SetBasicAuth(m.principal, m.password)
	}
	response, err := m.http.Do(request)
	if err != nil {
		return nil, m.explainTLS(request, err)
	} else if response.StatusCode/100 == 2 {
		return response, nil
	}
	defer response.Body.Close()
	return nil, failure(response)
}

func failure(response *http.Response) error {
	if location := response.Header.Get("Location"); response.StatusCode == http.StatusTemporaryRedirect {
		// Masters write //HOST:PORT/PATH, and their documentation HOST:PORT.
		if u, err := url.Parse(location); err == nil && u.Host != "" {
			return redirect(u.Host)
		}
		return redirect(location)
	}
	text, _ := io.ReadAll(io.LimitReader(response.Body, 2000))
	said := strings.TrimSpace(string(text))
	if response.StatusCode == http.StatusUnauthorized {
		said = cmp.Or(said, "see spark.mesos.principal and spark.mesos.secret")
	}
	// A master that is starting answers 404 until it has set up its routes.
	if response.StatusCode >= 500 || response.StatusCode == http.StatusNotFound {
		return fmt.Errorf("it answers %s: %s", response.Status, said)
	}
	return protocol.Refused{Reason: fmt.Sprintf("Mesos answers %s: %s", response.Status, said)}
}

// query decodes the leader's answer into reply, unless that is nil.
func (m *masters) query(ctx context.Context, path string, body, reply any) error {
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	response, _, err := m.askLeader(ctx, path, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if reply == nil {
		return nil
	}
	return json.UnmarshalRead(response.Body, reply, jsontext.AllowInvalidUTF8(true))
}
