package kubernetes

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	kubeconfig "k8s.io/client-go/tools/clientcmd/api"

	"github.com/iskra-engine/iskra/internal/cluster/kubernetes/api"
	"github.com/iskra-engine/iskra/internal/conf"
)

const (
	scheme = "k8s://"

	// ownCluster is the name by which a pod knows its cluster's API server.
	ownCluster = "kubernetes.default.svc"

	accountDir = "/var/run/secrets/kubernetes.io/serviceaccount/"
)

// A caller is one who uses the API. Each has properties of its own.
type caller struct{ credentials, timeouts string }

var (
	submitter     = caller{prefix + "authenticate.submission.", prefix + "submission."}
	clientDriver  = caller{prefix + "authenticate.", prefix + "driver."}
	clusterDriver = caller{prefix + "authenticate.driver.mounted.", prefix + "driver."}
)

// serverOf returns the API server that a master URL names, or nil if it leaves that to the kubeconfig or the pod.
func serverOf(master string) (*url.URL, error) {
	text := strings.TrimPrefix(master, scheme)
	if text == "" {
		return nil, nil
	}
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	server, err := url.Parse(text)
	if err != nil || server.Hostname() == "" || server.User != nil || server.RawQuery != "" || server.Scheme != "https" && server.Scheme != "http" {
		return nil, fmt.Errorf("the master %q is not of the form k8s://https://HOST:PORT", conf.Redacted("", master))
	}
	if server.Scheme == "http" && !isLoopback(server.Hostname()) {
		return nil, fmt.Errorf("the master %s would be sent secrets in the clear: use https, or kubectl proxy on this machine", master)
	}
	return server, nil
}

// dial returns a client for the application's namespace. It makes no request.
func dial(c *conf.Conf, master string, who caller) (*api.Client, error) {
	r := c.Reader()
	config, namespace, err := locate(r, master, who)
	if err != nil {
		return nil, err
	}
	if err := applyCredentials(config, r, who); err != nil {
		return nil, err
	}
	config.UserAgent = "iskra"
	config.Dial = (&net.Dialer{Timeout: r.Duration(who.timeouts+"connectionTimeout", 10*time.Second, time.Millisecond)}).DialContext
	timeout := r.Duration(who.timeouts+"requestTimeout", 30*time.Second, time.Millisecond)
	if err := r.Err(); err != nil {
		return nil, err
	}
	client, err := api.New(config, cmp.Or(r.String(namespaceKey, ""), namespace, "default"), timeout)
	if err != nil {
		return nil, fmt.Errorf("the credentials for Kubernetes: %w", err)
	}
	return client, nil
}

// locate starts from the kubeconfig or else the pod's service account, whose namespace it then returns too.
func locate(r *conf.Reader, master string, who caller) (config *rest.Config, namespace string, err error) {
	server, err := serverOf(master)
	if err != nil {
		return nil, "", err
	}
	if who != clusterDriver {
		if config, err = fromKubeconfig(r.String(prefix+"context", ""), server); config != nil || err != nil {
			return config, "", err
		}
	}
	config = new(rest.Config)
	if host := os.Getenv("KUBERNETES_SERVICE_HOST"); host != "" {
		config.Host = "https://" + net.JoinHostPort(host, os.Getenv("KUBERNETES_SERVICE_PORT"))
		if namespace = ownNamespace(); namespace != "" { // else the pod has no token
			config.BearerTokenFile, config.CAFile = accountDir+"token", accountDir+"ca.crt"
		}
	}
	// The pod's variables name its own cluster without the need of DNS.
	if server != nil && (config.Host == "" || strings.TrimSuffix(server.Hostname(), ".cluster.local") != ownCluster) {
		config.Host = server.String()
	}
	if config.Host == "" {
		return nil, "", errors.New("the master k8s:// names no server, and there is no kubeconfig to name one")
	}
	return config, namespace, nil
}

// fromKubeconfig returns nil if there is none.
func fromKubeconfig(context string, server *url.URL) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.MigrationRules = nil
	file, err := rules.Load()
	if err == nil && context == "" && (kubeconfig.IsConfigEmpty(file) || file.CurrentContext == "") {
		return nil, nil
	}
	var config *rest.Config
	if err == nil {
		overrides := &clientcmd.ConfigOverrides{CurrentContext: context}
		if server != nil {
			overrides.ClusterInfo.Server = server.String()
		}
		config, err = clientcmd.NewNonInteractiveClientConfig(*file, context, overrides, nil).ClientConfig()
	}
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig (%s): %w", strings.Join(rules.Precedence, ", "), err)
	}
	return config, nil
}

// ownNamespace returns that of the pod in which this process runs, or "".
func ownNamespace() string {
	text, _ := os.ReadFile(accountDir + "namespace")
	return strings.TrimSpace(string(text))
}

// applyCredentials lets properties replace the authority, and the user as a whole.
func applyCredentials(config *rest.Config, r *conf.Reader, who caller) error {
	get := func(name string) string { return r.String(who.credentials+name, "") }
	token, tokenFile, certificate, key := get("oauthToken"), get("oauthTokenFile"), get("clientCertFile"), get("clientKeyFile")
	if token != "" && tokenFile != "" {
		return fmt.Errorf("set only one of %[1]soauthToken and %[1]soauthTokenFile", who.credentials)
	}
	if (certificate == "") != (key == "") {
		return fmt.Errorf("set both of %[1]sclientCertFile and %[1]sclientKeyFile", who.credentials)
	}
	if token+tokenFile+certificate != "" {
		*config = *rest.AnonymousClientConfig(config)
		config.BearerToken, config.BearerTokenFile, config.CertFile, config.KeyFile = token, tokenFile, certificate, key
	}
	if authority := get("caCertFile"); authority != "" {
		config.CAFile, config.CAData, config.Insecure = authority, nil, false
	}
	if r.Bool(prefix+"trust.certificates", false) {
		config.CAFile, config.CAData, config.Insecure = "", nil, true
	}
	return nil
}
