package mesos

import (
	"bytes"
	"cmp"
	"context"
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
	url       string // for messages
	scheme    string
	addrs     []string // of the masters, or of ZooKeeper
	zooKeeper *zooKeeper

	principal, password string
	http                *http.Client

	mu     sync.Mutex
	leader string // host:port, as last found
}

// parseMasters reads mesos://[https://]HOST:PORT[,HOST:PORT...] and mesos://zk://HOST:PORT[,...]/PATH.
func parseMasters(masterURL string) (*masters, error) {
	rest := strings.TrimPrefix(masterURL, "mesos://")
	m := &masters{url: masterURL, scheme: "http"}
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
		m.scheme, m.zooKeeper, path = "http", &zooKeeper{servers: m.addrs, path: "/" + strings.TrimSuffix(path, "/")}, ""
	}
	if malformed || path != "" || m.scheme != "http" && m.scheme != "https" {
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
	return m.scheme + "://" + m.leader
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
	m.mu.Lock()
	defer m.mu.Unlock()
	m.leader = leader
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
	request, err := http.NewRequestWithContext(ctx, method, m.scheme+"://"+addr+path, bytes.NewReader(encoded))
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
	if err != nil || response.StatusCode/100 == 2 {
		return response, err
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
