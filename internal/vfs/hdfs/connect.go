package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/iskra-engine/iskra/internal/dial"
	"github.com/iskra-engine/iskra/internal/kerberos"
	"github.com/iskra-engine/iskra/internal/vfs"
)

const (
	defaultPort = "8020"

	failoverPause = 250 * time.Millisecond
)

func open(ctx context.Context, root string, settings *vfs.Settings) (vfs.Store, error) {
	c := settings.Conf()
	r, site := c.Reader(), hadoopconf.HadoopConf(c.All())
	_, authority, _ := strings.Cut(root, "://")
	options := hdfs.ClientOptionsFromConf(site)
	if options.Addresses = site.NamenodesForNameservice(authority); options.Addresses == nil {
		options.Addresses = []string{withPort(authority)}
	}
	connect := r.Duration("ipc.client.connect.timeout", 5*time.Second, time.Millisecond)
	silence := r.Duration("dfs.client.socket-timeout", 30*time.Second, time.Millisecond)
	options.NamenodeDialFunc, options.DatanodeDialFunc = dial.Dialer{Connect: connect, Silence: silence}.DialContext, dial.Dialer{Connect: connect}.DialContext
	options.User, options.DatanodeRecovery = settings.User(), true

	s := &service{root: root, settings: settings, silence: silence, link: new(link), replication: r.Int("dfs.replication", 0), blockSize: r.Bytes("dfs.blocksize", 0, 1)}
	if s.failover = time.Second; len(options.Addresses) > 1 {
		s.failover = r.Duration("fs.iskra.failover.timeout", 30*time.Second, time.Second)
	}
	umask, err := strconv.ParseUint(r.String("fs.permissions.umask-mode", "022"), 8, 9)
	if err != nil {
		return nil, errors.New("fs.permissions.umask-mode must be an octal number, such as 027")
	} else if s.umask = fs.FileMode(umask); r.Err() != nil {
		return nil, r.Err()
	}
	if options.KerberosClient != nil {
		s.tokenService = tokenService(authority, site)
		if token, err := tokenIn(site[tokenKey+root], s.tokenService); err != nil {
			return nil, err
		} else if token != nil {
			useToken(&options, token, site["hadoop.rpc.protection"])
		} else {
			s.delegated = settings
		}
	}
	s.connect = func() (_ *hdfs.Client, err error) {
		options := options
		if options.KerberosClient != nil {
			if options.KerberosClient, err = kerberos.Login(site["spark.kerberos.principal"], site["spark.kerberos.keytab"]); err != nil {
				return nil, vfs.Permanent(err)
			}
		}
		return hdfs.NewClient(options)
	}
	runtime.AddCleanup(s, func(l *link) { l.drop(l.client) }, s.link)
	return s, nil
}

func withPort(authority string) string {
	if _, _, err := net.SplitHostPort(authority); err != nil {
		return net.JoinHostPort(authority, defaultPort)
	}
	return authority
}

// A link is the client in use. The library's own shuns a name node for seconds after any
// error, so one that has failed is replaced.
type link struct {
	mu     sync.Mutex
	client *hdfs.Client
}

func (l *link) get(connect func() (*hdfs.Client, error)) (_ *hdfs.Client, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.client == nil {
		l.client, err = connect()
	}
	return l.client, err
}

// lingering is how long a client that has been replaced keeps the leases of the files that it is writing.
const lingering = 10 * time.Minute

func (l *link) drop(failed *hdfs.Client) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if failed != nil && l.client == failed {
		l.client = nil
		time.AfterFunc(lingering, func() { failed.Close() })
	}
}

// call repeats a request until a name node answers, or the time for a failover has passed.
func (s *service) call(ctx context.Context, path string, request func(*hdfs.Client) error) error {
	for deadline := time.Now().Add(s.failover); ; {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		client, err := s.link.get(s.connect)
		if err == nil {
			err = request(client)
		}
		if !isUnanswered(err) {
			return explain(path, err)
		}
		if s.link.drop(client); time.Now().After(deadline) {
			return explain(path, fmt.Errorf("no name node answers: %w", err))
		}
		select {
		case <-ctx.Done():
		case <-time.After(failoverPause):
		}
	}
}

// isUnanswered goes by text where the library has flattened the cause.
func isUnanswered(err error) bool {
	if err == nil || vfs.IsPermanent(err) {
		return false
	} else if remote, ok := errors.AsType[exception](err); ok {
		return strings.HasSuffix(remote.Exception(), ".RetriableException")
	}
	_, isNetwork := errors.AsType[*net.OpError](err)
	text := err.Error()
	refused := strings.Contains(text, "SASL handshake") && !strings.Contains(text, "StandbyException") && !strings.Contains(text, "EOF")
	return isNetwork || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		!refused && (strings.Contains(text, "no available namenodes") || strings.Contains(text, "no namenode addresses"))
}
