// Package kubernetes runs a real Kubernetes for tests: etcd, the API server, the scheduler and the controllers on one
// machine of a [harness.Network], and a kubelet with containerd on another. It needs root, and cgroups of version 1.
package kubernetes

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/tests/harness"
)

// These addresses are set aside for documentation. Nothing forwards to services, so the
// control plane's machine itself has the address of the API's service.
const (
	serviceRange = "203.0.113.0/28"
	apiAddress   = "203.0.113.1"
	podRange     = "203.0.113.128/25"

	// URL is the API server's.
	URL = "https://" + apiAddress + ":443"
)

// A Cluster is a control plane and one node.
type Cluster struct {
	Client *harness.Node // a machine outside the cluster, which reaches the API and the pods
	Worker *harness.Node

	t         testing.TB
	dir       string
	control   *harness.Node
	apiServer *harness.Process
	node      *harness.Process
}

// Start returns a cluster that is ready for pods. Its [Image] has iskra as /opt/iskra/bin/iskra, and the given
// files, which are named by their paths in it. Every container also sees the shared folders, at their own paths.
func Start(t testing.TB, files map[string]string, shared ...string) *Cluster {
	t.Helper()
	dir, err := os.MkdirTemp("", "iskra-k8s-") // t.TempDir is too long for a socket's path
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	network := harness.NewNetwork(t)
	c := &Cluster{t: t, dir: dir, control: network.AddNode("control"), Worker: network.AddNode("worker"), Client: network.AddNode("client")}
	c.control.Must(`ip address add "$1" dev lo`, apiAddress)
	for _, node := range []*harness.Node{c.Worker, c.Client} {
		node.Must(`ip route add "$1" via "$2"`, apiAddress, c.control.Addr)
	}
	for _, node := range []*harness.Node{c.control, c.Client} {
		node.Must(`ip route add "$1" via "$2"`, podRange, c.Worker.Addr)
	}
	c.startControlPlane()
	c.startNode(files, shared)
	return c
}

func (c *Cluster) path(name string) string { return filepath.Join(c.dir, name) }

func (c *Cluster) write(name, text string) string {
	c.t.Helper()
	if err := os.MkdirAll(filepath.Dir(c.path(name)), 0o700); err != nil {
		c.t.Fatal(err)
	}
	if err := os.WriteFile(c.path(name), []byte(text), 0o600); err != nil {
		c.t.Fatal(err)
	}
	return c.path(name)
}

// program returns the path of one of Kubernetes' programs, which the Makefile installs.
func program(name string) string { return harness.Root(".cache", "kubernetes", "bin", name) }

// serve starts a program of the control plane, which ends even if the test is killed.
func (c *Cluster) serve(name string, args ...string) *harness.Process {
	c.t.Helper()
	if _, err := os.Stat(program(name)); err != nil {
		c.t.Fatalf("%v; run this suite with make", err)
	}
	cmd := exec.Command("setpriv", append([]string{"--pdeathsig=KILL", program(name)}, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.dir, "GOGC=400"}
	return c.control.Start(cmd)
}

// Authority returns the path of the certificate by which clients know the API server.
func (c *Cluster) Authority() string { return c.path("certificates/apiserver.crt") }

// Kubeconfig returns the text of a kubeconfig for a token, whose context has the given namespace.
func (c *Cluster) Kubeconfig(token, namespace string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: test,
  clusters: [{name: test, cluster: {server: %q, certificate-authority: %q}}],
  users: [{name: test, user: {token: %q}}],
  contexts: [{name: test, context: {cluster: test, user: test, namespace: %q}}]}`, URL, c.Authority(), token, namespace)
}

func (c *Cluster) startControlPlane() {
	c.t.Helper()
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	encoded, _ := x509.MarshalECPrivateKey(key)
	c.write("accounts.key", string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: encoded})))
	token := rand.Text()
	c.write("tokens.csv", token+",admin,admin,system:masters\n")
	kubeconfig := "--kubeconfig=" + c.write("kubeconfig", c.Kubeconfig(token, "default"))

	c.serve("etcd", "--data-dir="+c.path("etcd"), "--listen-client-urls=http://127.0.0.1:2379", "--advertise-client-urls=http://127.0.0.1:2379",
		"--listen-peer-urls=http://127.0.0.1:2380", "--heartbeat-interval=1000", "--election-timeout=5000")
	c.startAPIServer()
	c.serve("kubectl", kubeconfig, "proxy", "--unix-socket="+c.path("api"), "--reject-paths=^$")
	c.awaitAPIServer()
	c.serve("kube-scheduler", kubeconfig, "--leader-elect=false", "--secure-port=0")
	c.serve("kube-controller-manager", kubeconfig, "--leader-elect=false", "--secure-port=0", "--root-ca-file="+c.Authority(),
		"--controllers="+strings.Join([]string{"garbagecollector", "namespace", "resourcequota", "serviceaccount", "root-ca-cert-publisher",
			"job", "ttl-after-finished", "deployment", "replicaset", "nodelifecycle"}, ","),
		"--node-monitor-grace-period=10m")
}

func (c *Cluster) startAPIServer() {
	c.t.Helper()
	c.apiServer = c.serve("kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--cert-dir="+c.path("certificates"),
		"--secure-port=443", "--advertise-address="+c.control.Addr, "--service-cluster-ip-range="+serviceRange,
		"--token-auth-file="+c.path("tokens.csv"), "--authorization-mode=RBAC", "--anonymous-auth=false",
		"--enable-admission-plugins=OwnerReferencesPermissionEnforcement", "--kubelet-preferred-address-types=InternalIP",
		"--service-account-issuer="+URL, "--service-account-key-file="+c.path("accounts.key"),
		"--service-account-signing-key-file="+c.path("accounts.key"))
	c.apiServer.AwaitLog("Serving securely")
}

// WithoutAPIServer kills the API server, and starts another once meanwhile has returned. Pods go on running.
func (c *Cluster) WithoutAPIServer(meanwhile func()) {
	c.t.Helper()
	c.apiServer.Kill()
	defer c.awaitAPIServer()
	defer c.startAPIServer()
	meanwhile()
}
