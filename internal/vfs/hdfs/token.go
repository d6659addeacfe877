package hdfs

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/iskra-engine/iskra/internal/hadooprpc"
	"github.com/iskra-engine/iskra/internal/vfs"
)

const (
	// tokenKey, and then a service's root, is the setting by which executors get in without Kerberos.
	tokenKey = "fs.iskra.token."
	// tokenAge is when the next files get a new token. By default one lasts for a day.
	tokenAge = time.Hour
)

// tokenIn returns the token of a setting, or else that which YARN gives its containers for a service, or nil.
func tokenIn(setting, service string) (token *hdfs.Token, err error) {
	file := os.Getenv("HADOOP_TOKEN_FILE_LOCATION")
	if setting != "" {
		err = json.Unmarshal([]byte(setting), &token)
		return token, err
	} else if file == "" {
		return nil, nil
	}
	given, err := hdfs.LoadCredentialsFile(file)
	if err != nil {
		return nil, err
	}
	for _, t := range given.Tokens {
		if t.Kind == hdfs.HDFSDelegationTokenKind && (token == nil || t.Service == service) {
			token = t
		}
	}
	return token, nil
}

// tokenService is the name under which Hadoop's own client looks for the token of a name service, or of a name node's address.
func tokenService(authority string, site hadoopconf.HadoopConf) string {
	addresses := site.NamenodesForNameservice(authority)
	if len(addresses) > 0 && site["dfs.ha.namenodes."+authority] != "" {
		return "ha-hdfs:" + authority
	}
	address := append(addresses, withPort(authority))[0]
	if site["hadoop.security.token.service.use_ip"] != "false" {
		if resolved, err := net.ResolveTCPAddr("tcp", address); err == nil {
			return resolved.String()
		}
	}
	return address
}

// Delegate returns a new token for the service that holds a path, which another principal may renew. It needs a Kerberos ticket.
func Delegate(ctx context.Context, path, renewer string) (token hadooprpc.Token, err error) {
	store, err := vfs.StoreOf(ctx, path)
	if err != nil {
		return token, err
	}
	s, ok := store.(*service)
	if !ok {
		return token, fmt.Errorf("%s is not on HDFS", path)
	}
	err = s.call(ctx, s.root, func(c *hdfs.Client) error {
		issued, err := c.GetDelegationToken(renewer)
		if err == nil {
			token = hadooprpc.Token(*issued)
			token.Service = s.tokenService
		}
		return err
	})
	return token, err
}

// Settings has a delegation token, if the service has logged in by Kerberos. Should the name node
// give none, each executor needs a ticket of its own.
func (s *service) Settings(ctx context.Context) *vfs.Settings {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.delegated != nil && time.Since(s.issued) > tokenAge {
		s.call(ctx, s.root, func(c *hdfs.Client) error {
			token, err := c.GetDelegationToken(c.User())
			if s.issued = time.Now(); err == nil {
				text, _ := json.Marshal(token)
				s.delegated = s.settings.With(map[string]string{tokenKey + s.root: string(text)})
			}
			return err
		})
	}
	return cmp.Or(s.delegated, s.settings)
}

// useToken logs in as each connection is made, since the library's own way fails against real name nodes.
func useToken(options *hdfs.ClientOptions, token *hdfs.Token, protection string) {
	// The identifier starts with a version, and then its owner's name after its length.
	if id := token.Identifier; len(id) > 2 && int(id[1]) < min(len(id)-2, 128) {
		options.User = string(id[2:][:id[1]])
	}
	plain := options.NamenodeDialFunc
	options.KerberosClient = nil
	options.NamenodeDialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := plain(ctx, network, address)
		if err != nil {
			return nil, err
		}
		begun, err := hadooprpc.Login{Token: (*hadooprpc.Token)(token), Protection: protection}.Begin(conn, "")
		if err != nil {
			conn.Close()
			return nil, fmt.Errorf("SASL handshake: %w", err)
		}
		return &greeted{begun, hadooprpc.HelloBytes}, nil
	}
}

// A greeted connection drops the library's own first bytes.
type greeted struct {
	net.Conn
	surplus int
}

func (g *greeted) Write(p []byte) (int, error) {
	dropped := min(g.surplus, len(p))
	g.surplus -= dropped
	n, err := g.Conn.Write(p[dropped:])
	return dropped + n, err
}
