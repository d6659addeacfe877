package worker

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/rpc"
)

const reconnectPause = 250 * time.Millisecond

// serve follows whichever master leads, until ctx ends.
func (w *Worker) serve(ctx context.Context) (fatal error) {
	if w.config.Host != "" {
		fatal = w.identify(w.config.Host)
	}
	greet := func(master *protocol.Conn) error {
		if w.id == "" {
			fatal = w.identify(master.LocalHost)
		}
		if fatal != nil {
			return fatal
		}
		return w.register(ctx, master)
	}
	url := w.config.MasterURL
	for joined, told := false, false; fatal == nil; {
		master, err := protocol.Leader(ctx, w.masterAddrs, w.config.Secret, w.config.Timeout, greet)
		switch {
		case err == nil:
			w.logJoined(joined)
			joined, told = true, true
			if err := w.obey(ctx, master); ctx.Err() == nil {
				w.log.Warn("lost the master; running executors go on", "master", url, "err", err)
			}
		case fatal != nil || ctx.Err() != nil:
			return fatal
		case !joined && isPermanent(err):
			return fmt.Errorf("joining the master at %s: %w", url, err)
		case !told:
			told = true
			w.log.Warn("waiting for the master", "master", url, "err", err)
		}
		if !pause(ctx, reconnectPause) {
			break
		}
	}
	return fatal
}

// pause returns false if ctx ends first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

func isPermanent(err error) bool {
	_, refused := errors.AsType[protocol.Refused](err)
	return refused || errors.Is(err, rpc.ErrWrongSecret) || errors.Is(err, protocol.ErrVersion)
}

func (w *Worker) identify(host string) (err error) {
	var page string
	if w.config.OpenPage != nil {
		page, err = w.config.OpenPage(host)
	}
	id := fmt.Sprintf("worker-%s-%s-%s", time.Now().Format("20060102150405"), host, strings.ToLower(rand.Text()[:6]))
	w.locked(func() { w.id, w.host, w.page = id, host, page })
	return err
}

func (w *Worker) register(ctx context.Context, master *protocol.Conn) error {
	w.locked(func() {
		request := protocol.RegisterWorker{
			ID: w.id, Host: w.host, Page: w.page, Platform: protocol.Platform, Cores: w.config.Cores, Memory: w.config.Memory,
			DriversEnded: w.driversEnded, Decommissioned: w.going(),
		}
		for _, e := range w.executors {
			request.Holds = append(request.Holds, e.grant)
		}
		for _, d := range w.drivers {
			request.Drivers = append(request.Drivers, d.order)
		}
		w.master = master
		w.tell(request)
	})
	registered, err := protocol.Expect[protocol.Registered](ctx, master)
	w.locked(func() {
		if err != nil {
			w.master = nil
			return
		}
		w.masterPage, w.unreported = cmp.Or(registered.Page, w.masterPage), false
		w.changed()
	})
	return err
}

// tell drops m if there is no master: the next registration says as much. The
// caller holds the lock.
func (w *Worker) tell(m protocol.Message) {
	if w.master != nil {
		w.master.Send(m)
	}
}

func (w *Worker) logJoined(again bool) {
	if again {
		w.log.Info("rejoined the master", "master", w.config.MasterURL)
		return
	}
	fields := []any{"id", w.id, "host", w.host, "master", w.config.MasterURL,
		"cores", w.config.Cores, "memory", conf.FormatBytes(w.config.Memory), "dir", w.config.Dir}
	if w.page != "" {
		fields = append(fields, "web", w.page)
	}
	w.log.Info("worker ready", fields...)
}

func (w *Worker) obey(ctx context.Context, master *protocol.Conn) error {
	defer master.Close()
	defer context.AfterFunc(ctx, master.Close)()
	defer w.locked(func() { w.master = nil })
	for {
		m, err := master.Receive()
		if err != nil {
			return err
		}
		switch m := m.(type) {
		case protocol.Grant:
			w.accept(m)
		case protocol.Revoke:
			w.revoke(m)
		case protocol.LaunchDriver:
			w.launchDriver(m)
		case protocol.KillDriver:
			w.killDriver(m.ID)
		case protocol.Decommission:
			w.Decommission()
		case protocol.Refused:
			return m
		case protocol.Standby:
			return m
		}
	}
}
