package yarn

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"net"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/cluster/runner"
	"github.com/iskra-engine/iskra/internal/hadooprpc"
	"github.com/iskra-engine/iskra/internal/rpc"
)

// linkVersion is the kind of every message. The two ends are one binary, unless the driver's was installed on the nodes.
const linkVersion = 1

// linkTimeout is how long either end may be frozen or cut off before the application ends.
const linkTimeout = 2 * time.Minute

// An order goes from a driver to its application master. It has one of its fields, and the first has Enrol.
type order struct {
	Enrol   *enrolment        `json:",omitzero"`
	Want    *want             `json:",omitzero"`
	Start   *start            `json:",omitzero"`
	Release string            `json:",omitzero"` // a container
	Tokens  []hadooprpc.Token `json:",omitzero"` // for the containers to come
	Finish  *outcome          `json:",omitzero"`
}

// An enrolment says what a driver's executors are like.
type enrolment struct {
	Executor demand
	Label    string
	Excluded []string          // hosts
	Env      map[string]string // that the node manager must see
	Secret   rpc.Secret
	Page     string
}

// A want says how many containers were lacking when the driver had heard of Heard in all.
type want struct {
	Lacking, Heard int
	Tasks          map[string]int // that wait, by the hosts that have their input
}

type start struct {
	Container string
	Ticket    runner.Ticket
}

// An outcome is what YARN is to record of an application.
type outcome struct {
	Status      finalStatus
	Diagnostics string
}

// news goes from an application master to its driver. It has one of its fields.
type news struct {
	Granted  string `json:",omitzero"` // a container, to start or to release
	Ended    *fate  `json:",omitzero"`
	Retiring *fate  `json:",omitzero"`
	Waiting  string `json:",omitzero"`
	Failed   string `json:",omitzero"`
	Finished bool   `json:",omitzero"` // YARN has the outcome
}

type fate struct {
	Container, Reason string
	BlameApp          bool
}

// A link is one end of the connection between a driver and an application master.
type link[Out, In any] struct{ *rpc.Link }

type (
	masterLink = link[order, news]
	driverLink = link[news, order]
)

func newLink[Out, In any](conn net.Conn) *link[Out, In] {
	return &link[Out, In]{rpc.NewLink(conn, linkTimeout)}
}

// send never blocks. A nil link drops the message, as a broken one does.
func (l *link[Out, In]) send(m Out) {
	payload, err := json.Marshal(m, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(fmt.Sprintf("yarn: cannot send a %T: %v", m, err))
	} else if l != nil {
		l.Send(linkVersion, payload)
	}
}

func (l *link[Out, In]) receive() (m In, _ error) {
	version, payload, err := l.Receive()
	if err != nil {
		return m, err
	} else if version != linkVersion {
		return m, fmt.Errorf("%w: the driver and the submitter must be of one release", protocol.ErrVersion)
	}
	err = json.Unmarshal(payload, &m)
	return m, err
}
