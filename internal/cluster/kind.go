package cluster

import (
	"context"
	"fmt"
	"net"
	"strings"

	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/rpc"
)

// A Kind is one sort of cluster manager. Its functions find the master's URL among the properties.
type Kind struct {
	// Prefix starts its master URLs. One that does not end in a slash is the whole URL.
	Prefix string
	// SharesSecret says that the cluster has the user's secret already. Any other
	// is given one that is good for a single application.
	SharesSecret bool

	// Addrs returns the manager's own host:port pairs. Executors are told to reach
	// the driver at its address on the route to those.
	Addrs func(*conf.Conf) ([]string, error)
	// Connect starts an application. The context bounds only that.
	Connect func(context.Context, *conf.Conf, rpc.Secret, Application, Listener) (Manager, error)

	// Deployer gives cluster mode, and is given the user's secret.
	Deployer func(*conf.Conf, rpc.Secret) (Deployer, error)
	// WaitKey is the property that has a submitter wait for its driver, and Waits is its default.
	WaitKey string
	Waits   bool
}

// HostTowards returns this machine's address on the route to the manager.
func (k Kind) HostTowards(c *conf.Conf) (string, error) {
	addrs, err := k.Addrs(c)
	if err != nil {
		return "", err
	}
	for _, addr := range addrs {
		var conn net.Conn
		if conn, err = net.Dial("udp", addr); err == nil { // which sends nothing
			defer conn.Close()
			return conn.LocalAddr().(*net.UDPAddr).IP.String(), nil
		}
	}
	return "", fmt.Errorf("cannot reach the master %s: %w", MasterURL(c), err)
}

var kinds []Kind

// Register is for the init function of a manager's package.
func Register(k Kind) { kinds = append(kinds, k) }

// MasterURL returns spark.master.
func MasterURL(c *conf.Conf) string { return c.Reader().String("spark.master", "local[*]") }

// KindOf returns the kind of manager that a master URL names.
func KindOf(url string) (Kind, error) {
	for _, k := range kinds {
		if url == k.Prefix || strings.HasSuffix(k.Prefix, "/") && strings.HasPrefix(url, k.Prefix) {
			return k, nil
		}
	}
	switch scheme, _, _ := strings.Cut(url, "://"); {
	case url == "yarn" || scheme != url && (scheme == "k8s" || scheme == "mesos"):
		return Kind{}, fmt.Errorf(`this program cannot use the master %q: build it with iskra build, or import _ "github.com/iskra-engine/iskra/managers"`, url)
	case url == "yarn-client" || url == "yarn-cluster":
		return Kind{}, fmt.Errorf("the master %q is now written --master yarn --deploy-mode %s", url, strings.TrimPrefix(url, "yarn-"))
	}
	return Kind{}, fmt.Errorf("the master %q is not supported: use local, local[N], local[*], local[N,ATTEMPTS], spark://HOST:PORT, k8s://HOST:PORT, yarn or mesos://HOST:PORT", url)
}
