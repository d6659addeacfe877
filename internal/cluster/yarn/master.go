package yarn

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/cluster/runner"
	"github.com/iskra-engine/iskra/internal/rpc"
)

// A master is one attempt's application master. If it exits without telling YARN an outcome, YARN may start another.
type master struct {
	*allocator
	secret    rpc.Secret
	container runner.Container
	attempt   int // from 1
}

func playMaster(struct{}) error {
	m, err := newMaster()
	if err != nil {
		return err
	}
	signalled, release := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer release()
	if err := m.register(signalled); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(signalled)
	defer stop(nil)
	var beating sync.WaitGroup
	beating.Go(func() { stop(m.beat(signalled, ctx.Done())) })

	run := m.attendClient
	if m.Spec != nil {
		run = m.runDriver
	}
	end, tell, err := run(ctx)
	if ctx.Err() != nil { // YARN has ended this attempt, and knows why
		return context.Cause(ctx)
	}
	stop(nil)
	if beating.Wait(); end == nil {
		return err
	}
	if err := m.unregister(signalled, *end); err != nil {
		return err
	}
	m.Site.unstage(m.Staging)
	if tell != nil {
		tell.send(news{Finished: true})
		tell.Close()
	}
	return err
}

func newMaster() (*master, error) {
	tokens, secret, err := ownCredentials()
	if err != nil {
		return nil, err
	}
	sealed, err := os.ReadFile(briefName)
	if err != nil {
		return nil, err
	}
	b, err := unsealBrief(sealed, secret)
	if err != nil {
		return nil, err
	}
	m := &master{secret: secret, container: ownContainer()}
	m.attempt = attemptOf(m.container.Name)
	for name, value := range b.Env {
		if err := os.Setenv(name, value); err != nil {
			return nil, fmt.Errorf("%s%s: %w", masterEnvPrefix, name, err)
		}
	}
	m.allocator, err = newAllocator(b, m.container.Host, tokens)
	return m, err
}

// attendClient serves a driver in client mode, without which there is no reason to go on. It returns the link to tell of the end.
func (m *master) attendClient(ctx context.Context) (*outcome, *driverLink, error) {
	conn, err := rpc.Dial(ctx, m.Driver, m.secret)
	if err != nil {
		reason := fmt.Sprintf("the application master on %s cannot reach the driver: it has ended, or spark.driver.host is not an address that the nodes can reach: %v", m.host, err)
		return &outcome{statusFailed, reason}, nil, nil
	}
	l := newLink[news, order](conn)
	end, err := m.serve(ctx, l)
	if err != nil {
		end = outcome{statusFailed, "the driver has gone without stopping its application: " + err.Error()}
		if !m.SilenceIsFailure {
			end.Status = statusSucceeded
		}
	}
	return &end, l, nil
}

// runDriver is cluster mode. The outcome is the driver's exit status, whatever its contexts say, and nil if another attempt is due.
func (m *master) runDriver(ctx context.Context) (*outcome, *driverLink, error) {
	listener, err := rpc.Listen("127.0.0.1:0", m.secret)
	if err != nil {
		return nil, nil, err
	}
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				l := newLink[news, order](conn)
				m.serve(ctx, l)
				l.send(news{Finished: true})
				l.Close()
			}()
		}
	}()
	spec, err := m.prepareDriver(listener.Addr().String())
	if err != nil {
		return nil, nil, err
	}
	end := runner.RunDriver(ctx, spec, m.attempt-1, m.container)
	if end.State == protocol.DriverFinished {
		return &outcome{Status: statusSucceeded}, nil, nil
	}
	exit := runner.Exit{Reason: end.Reason, Status: end.ExitStatus}
	if end.State == protocol.DriverFailed {
		exit.Reason = fmt.Sprintf(exitFormat, end.ExitStatus, strings.TrimPrefix(end.Reason, fmt.Sprintf("exit status %d: ", end.ExitStatus)))
	}
	if end.State == protocol.DriverKilled || !m.Attempts.isLast(m.attempt) {
		return nil, nil, exit
	}
	return &outcome{statusFailed, exit.Reason}, nil, exit
}

// prepareDriver gives its files their names, and gives it the submitter's view of Hadoop.
func (m *master) prepareDriver(address string) (spec runner.Spec, _ error) {
	for i, name := range m.Shipped {
		if err := os.Rename(shippedName(i), name); err != nil {
			return spec, err
		}
	}
	private, err := filepath.Abs("__iskra_conf__")
	if err != nil {
		return spec, err
	}
	spec = *m.Spec
	spec.Env = map[string]string{masterVariable: address, stagingVariable: m.Staging, "HADOOP_CONF_DIR": private}
	maps.Copy(spec.Env, m.Env)
	keytab, site := filepath.Join(private, "keytab"), maps.Clone(m.Site)
	if len(m.Keytab) > 0 {
		site[keytabKey], spec.Properties[keytabKey] = keytab, keytab
		spec.Env[credentialsVariable] = "" // since the keytab outlasts those tokens
	}
	if err := site.save(private); err != nil || len(m.Keytab) == 0 {
		return spec, err
	}
	return spec, os.WriteFile(keytab, m.Keytab, 0o600)
}
