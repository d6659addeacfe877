package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/iskra-engine/iskra/internal/certificate"
	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/rpc"
	"github.com/iskra-engine/iskra/internal/serve"
)

// listenWait bounds the wait for a deployed server's port, which this machine may have no route to.
const listenWait = 20 * time.Second

// deploy has the cluster run the server, and prints its ID and then its URL.
func (f *serverFlags) deploy(cmd *cobra.Command, properties *conf.Conf) error {
	r := properties.Reader()
	given := f.readPortAndToken(cmd, r)
	if err := r.Err(); err != nil {
		return err
	} else if f.port == 0 {
		return errors.New("--deploy-mode cluster needs a port that is known beforehand, so not 0")
	}
	token := cmp.Or(given, rand.Text())
	properties.Set(tokenKey, token)
	ctx, stop := untilSignalled()
	defer stop()
	d, err := deployCommand(ctx, cmd, properties, "tls-cert", "tls-key")
	if err != nil {
		return err
	}
	status, err := d.submit(ctx, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	fmt.Fprintln(cmd.OutOrStdout(), status.ID)
	if status, err = f.awaitServer(ctx, cmd, d.to.drivers, status); err != nil {
		return err
	}
	host := status.Host
	if serve.IsLocalhost(net.ParseIP(cmp.Or(f.host, host))) {
		host = "localhost"
	}
	url, secure := f.url(host, f.port)
	if secure && f.certificate == "" {
		if err := writeCertificate(cmd, d.to.secretOf(status.ID), host); err != nil {
			return err
		}
	}
	return f.announce(cmd, url, token, given != "", f.port)
}

// awaitServer returns once the server listens, or has had time to.
func (f *serverFlags) awaitServer(ctx context.Context, cmd *cobra.Command, drivers cluster.Deployer, status protocol.DriverStatus) (_ protocol.DriverStatus, err error) {
	placed := func(status protocol.DriverStatus) bool {
		noteSetback(cmd.ErrOrStderr(), status)
		return status.State == protocol.DriverRunning && status.Host != ""
	}
	if !placed(status) {
		status, err = cluster.Await(ctx, drivers, status, placed)
	}
	probing, stop := context.WithTimeout(ctx, listenWait)
	defer stop()
	for id := status.ID; ; time.Sleep(100 * time.Millisecond) {
		switch {
		case err != nil:
			return status, fmt.Errorf("stopped waiting for %s, which is left to run; see iskra submit --status and --kill: %w", id, err)
		case protocol.DriverHasEnded(status.State):
			return status, errors.New(describeDriver(status))
		case probing.Err() != nil:
			fmt.Fprintf(cmd.ErrOrStderr(), "The server runs, but its port cannot be reached from here\n")
			return status, nil
		}
		if conn, err := new(net.Dialer).DialContext(probing, "tcp", net.JoinHostPort(status.Host, strconv.Itoa(f.port))); err == nil {
			return status, conn.Close()
		}
		status, err = drivers.Status(ctx, id)
	}
}

// deployedTLS serves a certificate that the submitter can vouch for without having seen it.
func deployedTLS(host string) (*tls.Config, error) {
	secret, err := rpc.LoadSecret()
	if err != nil {
		return nil, err
	}
	pair, err := certificate.Derived(secret, host)
	return &tls.Config{Certificates: []tls.Certificate{pair}}, err
}

func writeCertificate(cmd *cobra.Command, secret rpc.Secret, host string) error {
	pair, err := certificate.Derived(secret, host)
	if err != nil {
		return err
	}
	dir, err := serverDir()
	if err != nil {
		return err
	}
	path := filepath.Join(dir, "connect-"+host+".crt")
	noteTrust(cmd.ErrOrStderr(), path)
	return os.WriteFile(path, certificate.PEM(pair.Certificate[0]), 0o644)
}
