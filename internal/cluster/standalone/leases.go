package standalone

import (
	"fmt"
	"strconv"

	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

// Admit and the methods after it implement lease.Holder.
func (m *manager) Admit(grant protocol.Grant) (string, error) {
	if grant.App != m.AppID() {
		return "", fmt.Errorf("it is meant for %s, which had this port before", grant.App)
	}
	return strconv.FormatInt(m.named.Add(1)-1, 10), nil
}

func (m *manager) Ready(string) {} // the master counts failures to start

func (m *manager) Retiring(executor, reason string) {
	m.report(func(l cluster.Listener) { l.ExecutorRetiring(executor, reason) })
}

func (m *manager) Ended(executor string, end protocol.Ended, _ bool) {
	m.report(func(l cluster.Listener) { l.ExecutorEnded(executor, end.Reason, end.BlameApp) })
}
