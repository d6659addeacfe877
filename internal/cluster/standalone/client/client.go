// Package client is what tools ask of a standalone cluster's master: to run a
// driver, to say how things stand, to decommission workers.
//
// Each call finds the leader among the URL's masters and opens a connection of its
// own. None tries again after a failure, so nothing is ever done twice.
package client

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/rpc"
)

// Summary returns the leading master's /json/ document.
func Summary(ctx context.Context, masterURL string, s rpc.Secret) (jsontext.Value, error) {
	summary, err := converse(ctx, masterURL, s, func(master *protocol.Conn) (protocol.Summary, error) {
		summary, err := protocol.Call[protocol.Summary](ctx, master, protocol.AskSummary{})
		var head struct {
			Status string `json:"status"`
		}
		if err == nil {
			err = json.Unmarshal(summary.JSON, &head)
		}
		if head.Status == "STANDBY" {
			err = protocol.Standby{}
		}
		return summary, err
	})
	return summary.JSON, err
}

// Decommission returns the IDs of the workers that have any of the names as ID or host.
func Decommission(ctx context.Context, masterURL string, s rpc.Secret, names ...string) ([]string, error) {
	reply, err := ask[protocol.Decommissioned](ctx, masterURL, s, protocol.DecommissionHosts{Names: names})
	return reply.Workers, err
}

func ask[T protocol.Message](ctx context.Context, masterURL string, s rpc.Secret, request protocol.Message) (T, error) {
	return converse(ctx, masterURL, s, func(master *protocol.Conn) (T, error) { return protocol.Call[T](ctx, master, request) })
}

func converse[T any](ctx context.Context, masterURL string, s rpc.Secret, talk func(*protocol.Conn) (T, error)) (reply T, err error) {
	addrs, err := protocol.MasterAddrs(masterURL)
	if err != nil {
		return reply, err
	}
	master, err := protocol.Leader(ctx, addrs, s, rpc.DefaultTimeout, func(master *protocol.Conn) (err error) {
		reply, err = talk(master)
		return err
	})
	if err != nil {
		var none T
		return none, fmt.Errorf("asking the master at %s: %w", masterURL, err)
	}
	master.Close()
	return reply, nil
}
