package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/connect"
	"github.com/iskra-engine/iskra/internal/serve"
	"github.com/iskra-engine/iskra/internal/sql/catalog"
)

const (
	tokenVariable = "SPARK_CONNECT_AUTHENTICATE_TOKEN"
	tokenKey      = "spark.connect.authenticate.token"
)

type serverFlags struct {
	host, certificate, key, urlFile string
	thriftPort, postgresPort        string
	port                            int
	hive                            hiveFlags
	withHive, deployed              bool
}

func serverCommand() *cobra.Command {
	var f serverFlags
	var load func() (*conf.Conf, error)
	cmd := &cobra.Command{
		Use:   "server",
		Short: "Serve Spark Connect, JDBC and ODBC clients",
		Long: "Serve Spark Connect for PySpark, and the protocols of HiveServer2 and PostgreSQL for JDBC and ODBC.\n\nClients need a token: " +
			tokenVariable + ", or else one that the server makes.\nBeyond loopback they need TLS too.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			properties, err := load()
			if err != nil {
				return err
			}
			if _, chosen := properties.Get(catalog.ImplementationKey); !chosen && f.withHive {
				properties.Set(catalog.ImplementationKey, "hive")
			}
			if err := f.hive.configure(properties); err != nil {
				return err
			}
			if mustDeploy(cmd, properties) {
				return f.deploy(cmd, properties)
			}
			f.deployed = cmd.Context().Value(handedOver{}) != nil
			return f.run(cmd, properties)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.host, "host", "", "the address to listen on (default: loopback)")
	flags.IntVar(&f.port, "port", 15002, "Spark Connect's port; 0 takes a free one, and does so for the others too")
	flags.StringVar(&f.thriftPort, "thrift-port", "", "HiveServer2's port, or off (default 10000)")
	flags.StringVar(&f.postgresPort, "postgres-port", "", "PostgreSQL's port, or off (default 15432)")
	flags.BoolVar(&f.withHive, "hive", false, "read hive-site.xml and use its metastore, as Spark's Thrift server does")
	flags.StringArrayVar(&f.hive.properties, "hiveconf", nil, "a property of Hive's, as KEY=VALUE")
	flags.StringVar(&f.certificate, "tls-cert", "", "a PEM file of the certificate to serve (default beyond loopback: the server's own)")
	flags.StringVar(&f.key, "tls-key", "", "a PEM file of that certificate's key")
	flags.StringVar(&f.urlFile, "url-file", "", "write the URL, with its token, to this private file")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	flags.SetAnnotation("url-file", forSubmitter, []string{})
	load = applicationFlags(cmd)
	return cmd
}

func (f *serverFlags) run(cmd *cobra.Command, properties *conf.Conf) (err error) {
	hiveSettings, err := catalog.HiveSettings(properties.All())
	if err != nil {
		return err
	}
	r, hive := properties.Reader(), hiveSettings.Reader()
	nodeHost := ""
	if f.deployed {
		nodeHost = r.String("spark.driver.host", "")
		os.Unsetenv(tokenVariable) // the node's own, which the submitter does not know
	}
	f.host = cmp.Or(f.host, r.String("spark.connect.grpc.binding.address", ""), hive.String("hive.server2.thrift.bind.host", ""), nodeHost, "127.0.0.1")
	given := f.readPortAndToken(cmd, r)
	ports := f.sqlPorts(r, hive)
	// Executors and Python workers have no use for it.
	if err := cmp.Or(r.Err(), os.Unsetenv(tokenVariable)); err != nil {
		return err
	}
	listeners, err := serve.Listen(f.host, f.port)
	if err != nil {
		return fmt.Errorf("%w; --host and --port choose another address", err)
	}
	defer closeAll(listeners)
	for _, p := range ports {
		if err := p.listen(cmd.ErrOrStderr(), f.host, f.port == 0); err != nil {
			return err
		}
		defer closeAll(p.listeners)
	}

	config := connect.Config{Conf: properties, Token: cmp.Or(given, rand.Text()), Progress: new(connect.Progress)}
	address := listeners[0].Addr().(*net.TCPAddr)
	host, err := f.clientHost(address, nodeHost)
	if err != nil {
		return err
	}
	plainURL, secure := f.url(host, address.Port)
	if secure {
		if config.TLS, err = f.tlsConfig(cmd.ErrOrStderr(), host); err != nil {
			return err
		}
	}
	if err := checkHiveSecurity(cmd.ErrOrStderr(), hive, config.TLS != nil); err != nil {
		return err
	}

	ctx, stop := untilSignalled()
	defer stop()
	if config.Driver, err = startDriver(properties, config.Progress.Listen); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, config.Driver.Stop(err == nil)) }()
	if strings.EqualFold(r.String("spark.scheduler.mode", ""), "FAIR") {
		// With every processor in a task, Go would hear of a request only after 10 ms.
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	}
	server, err := connect.New(config)
	if err != nil {
		return err
	}
	defer server.Close()
	endpoints := map[endpoint][]net.Listener{server: listeners}
	for _, p := range ports {
		if p.listeners == nil {
			continue
		}
		e, err := p.start(config.Config)
		if err != nil {
			return err
		}
		defer e.Close()
		endpoints[e] = p.listeners
		p.announce(cmd.ErrOrStderr(), host, config.TLS != nil)
	}

	if err := f.announce(cmd, plainURL, config.Token, given != "", address.Port); err != nil {
		return err
	}
	if f.urlFile != "" {
		defer os.Remove(f.urlFile)
	}
	return serveAll(ctx, endpoints)
}

// readPortAndToken returns the token, if the user has chosen one.
func (f *serverFlags) readPortAndToken(cmd *cobra.Command, r *conf.Reader) string {
	if !cmd.Flags().Changed("port") {
		f.port = r.Int("spark.connect.grpc.binding.port", f.port)
	}
	return cmp.Or(os.Getenv(tokenVariable), r.String(tokenKey, ""))
}

// url has no token. PySpark sends one without TLS only to the name localhost.
func (f *serverFlags) url(host string, port int) (_ string, secure bool) {
	url := "sc://" + net.JoinHostPort(host, strconv.Itoa(port)) + "/"
	if host == "localhost" && f.certificate == "" {
		return url, false
	}
	return url + ";use_ssl=true", true
}

// serveAll returns when ctx ends, or any listener fails.
func serveAll(ctx context.Context, endpoints map[endpoint][]net.Listener) error {
	serving, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	for e, listeners := range endpoints {
		for _, l := range listeners {
			go func() { fail(e.Serve(l)) }()
		}
	}
	select {
	case <-serving.Done():
		return context.Cause(serving)
	case <-ctx.Done():
		return nil
	}
}

// clientHost returns the name by which clients are to call the server.
func (f *serverFlags) clientHost(address *net.TCPAddr, nodeHost string) (string, error) {
	switch {
	case serve.IsLocalhost(address.IP):
		return "localhost", nil
	case f.deployed:
		return nodeHost, nil
	case address.IP.IsUnspecified():
		return os.Hostname()
	}
	return f.host, nil
}

// announce prints the URL. Its token is shown only to a person, and never to a log.
func (f *serverFlags) announce(cmd *cobra.Command, plainURL, token string, userKnowsToken bool, port int) error {
	secretURL := plainURL + ";token=" + strings.ReplaceAll(url.QueryEscape(token), "+", "%20")
	out, _ := cmd.OutOrStdout().(*os.File)
	shown := plainURL
	switch {
	case userKnowsToken:
	case out != nil && term.IsTerminal(int(out.Fd())):
		shown = secretURL
	case f.urlFile == "":
		dir, err := serverDir()
		if err != nil {
			return err
		}
		f.urlFile = filepath.Join(dir, fmt.Sprintf("connect-%d.url", port))
	}
	if f.urlFile != "" {
		if err := writePrivately(f.urlFile, []byte(secretURL+"\n")); err != nil {
			return fmt.Errorf("writing the URL: %w", err)
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "The URL with its token is in %s\n", f.urlFile)
	}
	// Given a token, that release insists on TLS. It sends any other parameter as a header.
	if !strings.Contains(plainURL, "use_ssl") {
		fmt.Fprintf(cmd.ErrOrStderr(), "For PySpark 3.5, write ;authorization=Bearer%%20 in place of ;token=\n")
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), shown)
	return err
}

// serverDir returns the user's folder for the server's URL and certificate.
func serverDir() (string, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("finding a folder for the server's credentials: %w", err)
	}
	dir = filepath.Join(dir, "iskra")
	return dir, os.MkdirAll(dir, 0o700)
}

// writePrivately replaces a file, whole, by one that only its owner can read.
func writePrivately(path string, data []byte) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file", path)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".connect-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(data)
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
