package yarn

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"

	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/dial"
	"github.com/iskra-engine/iskra/internal/hadooprpc"
	"github.com/iskra-engine/iskra/internal/kerberos"
	"github.com/iskra-engine/iskra/internal/vfs"
	"github.com/iskra-engine/iskra/internal/vfs/hdfs"
)

// A site is Hadoop's properties: those of its files, YARN's among them, under spark.hadoop.*.
type site map[string]string

const (
	principalKey = "spark.kerberos.principal"
	keytabKey    = "spark.kerberos.keytab"

	managerPrincipalKey = "yarn.resourcemanager.principal"
)

// configureSite also sets up the process's storage, which decides what a path without a scheme means.
func configureSite(c *conf.Conf) (site, error) {
	dirs := []string{os.Getenv("YARN_CONF_DIR"), os.Getenv("HADOOP_CONF_DIR")}
	if cmp.Or(dirs...) == "" {
		return nil, errors.New("with the master yarn, HADOOP_CONF_DIR or YARN_CONF_DIR must name the folder that has yarn-site.xml")
	}
	if err := vfs.Configure(c); err != nil {
		return nil, err
	}
	values, found := map[string]string{}, false
	for _, dir := range append(dirs, conf.Dir()) {
		if dir == "" {
			continue
		} else if err := conf.ReadSite(filepath.Join(dir, "yarn-site.xml"), func(key, value string) { values[key] = value }); err != nil {
			return nil, err
		}
	}
	s := site((&vfs.Settings{Values: values}).With(vfs.SettingsOf(context.Background()).Values).Conf().All())
	for key := range s {
		found = found || strings.HasPrefix(key, "yarn.")
	}
	if !found {
		return nil, fmt.Errorf("%s has no yarn-site.xml that sets anything; it must say where the resource manager is", cmp.Or(dirs...))
	}
	return s, nil
}

// save makes a folder that HADOOP_CONF_DIR can name.
func (s site) save(dir string) error {
	type property struct {
		Name  string `xml:"name"`
		Value string `xml:"value"`
	}
	var file struct {
		XMLName    xml.Name   `xml:"configuration"`
		Properties []property `xml:"property"`
	}
	for name, value := range s {
		file.Properties = append(file.Properties, property{name, value})
	}
	text, err := xml.Marshal(file)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "core-site.xml"), text, 0o600)
}

func (s site) reader() *conf.Reader { return conf.From(s).Reader() }

// storage returns a context in which paths are reached by these properties.
func (s site) storage(ctx context.Context) context.Context {
	return vfs.Using(ctx, new(vfs.Settings).With(s))
}

// user returns the name that Hadoop knows the submitter by.
func (s site) user() (string, error) {
	if !s.kerberized() {
		return (&vfs.Settings{Values: s}).User(), nil
	}
	login, err := s.login()
	if err != nil {
		return "", err
	}
	defer login.Destroy()
	name, _, _ := strings.Cut(login.Credentials.UserName(), "/")
	return name, nil
}

func (s site) login() (*client.Client, error) { return kerberos.Login(s[principalKey], s[keytabKey]) }

func (s site) kerberized() bool {
	return strings.EqualFold(s["hadoop.security.authentication"], "kerberos")
}

// A service is one of the resource manager's ports.
type service struct{ key, port, protocol string }

var (
	clientService    = service{"yarn.resourcemanager.address", "8032", "org.apache.hadoop.yarn.api.ApplicationClientProtocolPB"}
	schedulerService = service{"yarn.resourcemanager.scheduler.address", "8030", "org.apache.hadoop.yarn.api.ApplicationMasterProtocolPB"}
)

// addresses returns a service's, one for each resource manager.
func (s site) addresses(of service) (addresses []string, err error) {
	const hostKey, idsKey = "yarn.resourcemanager.hostname", "yarn.resourcemanager.ha.rm-ids"
	suffixes, host := []string{""}, "localhost"
	if strings.EqualFold(s["yarn.resourcemanager.ha.enabled"], "true") {
		if suffixes, host = conf.SplitList(s[idsKey]), ""; len(suffixes) == 0 {
			return nil, fmt.Errorf("yarn.resourcemanager.ha.enabled is true, but %s names no resource manager", idsKey)
		}
		for i, id := range suffixes {
			suffixes[i] = "." + id
		}
	}
	for _, suffix := range suffixes {
		address := cmp.Or(s[of.key+suffix], s[hostKey+suffix], host)
		if address == "" {
			return nil, fmt.Errorf("neither %s nor %s is set", hostKey+suffix, of.key+suffix)
		} else if _, _, err := net.SplitHostPort(address); err != nil {
			address = net.JoinHostPort(address, of.port)
		}
		addresses = append(addresses, address)
	}
	return addresses, nil
}

const forever = 100 * 365 * 24 * time.Hour

// rpcClient returns one whose Login says how well calls are protected, but not yet who makes them.
func (s site) rpcClient(protocol string, addresses []string, patienceKey string, patience time.Duration) (*hadooprpc.Client, error) {
	r := s.reader()
	c := &hadooprpc.Client{
		Protocol: protocol, Addresses: addresses, Login: hadooprpc.Login{Protection: s["hadoop.rpc.protection"]},
		Dialer: dial.Dialer{
			Connect: r.Duration("ipc.client.connect.timeout", 5*time.Second, time.Millisecond),
			Silence: r.Duration("ipc.client.rpc-timeout.ms", time.Minute, time.Millisecond),
		},
		Patience: forever,
	}
	if s[patienceKey] != "-1" {
		c.Patience = r.Duration(patienceKey, patience, time.Millisecond)
	}
	return c, r.Err()
}

func (s site) resourceManagerClient(of service) (*hadooprpc.Client, error) {
	addresses, err := s.addresses(of)
	if err != nil {
		return nil, err
	}
	c, err := s.rpcClient(of.protocol, addresses, "yarn.resourcemanager.connect.max-wait.ms", 15*time.Minute)
	c.Stalled = func(err error) { slog.Warn("waiting for YARN's resource manager", "reason", err) }
	return c, err
}

// delegate returns tokens for the file systems that hold some paths, by which containers get in without Kerberos.
// The resource manager renews each while the application runs, unless its file system is among unrenewed.
func (s site) delegate(ctx context.Context, paths, unrenewed []string) (tokens []hadooprpc.Token, _ error) {
	if !s.kerberized() {
		return nil, nil
	}
	addresses, err := s.addresses(clientService)
	if err != nil {
		return nil, err
	}
	host, _, _ := net.SplitHostPort(addresses[0])
	done := map[string]bool{}
	for _, path := range paths {
		root, _ := vfs.Root(path)
		if !strings.HasPrefix(root, "hdfs://") || done[root] {
			continue
		}
		renewer := hadooprpc.ServerPrincipal(s[managerPrincipalKey], host)
		if slices.ContainsFunc(unrenewed, func(url string) bool { return strings.HasPrefix(url+"/", root+"/") }) {
			renewer = ""
		}
		token, err := hdfs.Delegate(s.storage(ctx), root, renewer)
		if err != nil {
			return nil, fmt.Errorf("getting a delegation token: %w", err)
		}
		done[root], tokens = true, append(tokens, token)
	}
	return tokens, nil
}
