package yarn

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/iskra-engine/iskra/internal/hadooprpc"
)

// The field numbers in this package are those of yarn_protos.proto and yarn_service_protos.proto.
type message = hadooprpc.Message

// An applicationID is an ApplicationIdProto.
type applicationID struct{ ClusterStart, Number uint64 }

func applicationIn(m message) applicationID { return applicationID{m.Uint(2), m.Uint(1)} }

func parseApplicationID(text string) (id applicationID, err error) {
	if _, err := fmt.Sscanf(text, "application_%d_%d", &id.ClusterStart, &id.Number); err != nil || id.String() != text {
		return id, fmt.Errorf("%q is not the ID of a YARN application, such as application_1700000000000_0001", text)
	}
	return id, nil
}

func (a applicationID) String() string {
	return fmt.Sprintf("application_%d_%04d", a.ClusterStart, a.Number)
}

func (a applicationID) encode() message {
	return message{}.Number(1, a.Number).Number(2, a.ClusterStart)
}

// containerName spells a ContainerIdProto as YARN does. The top bits of its number count the resource managers that there have been.
func containerName(m message) string {
	const numberBits = 40
	attempt, number := m.Get(2), m.Uint(3)
	app, epoch := applicationIn(attempt.Get(1)), ""
	if number>>numberBits > 0 {
		epoch = fmt.Sprintf("e%02d_", number>>numberBits)
	}
	return fmt.Sprintf("container_%s%d_%04d_%02d_%06d", epoch, app.ClusterStart, app.Number, attempt.Uint(2), number&(1<<numberBits-1))
}

// attemptOf returns the number of the attempt in a container's name.
func attemptOf(container string) int {
	parts := strings.Split(container, "_")
	attempt, _ := strconv.Atoi(parts[max(len(parts)-2, 0)])
	return attempt
}

// A size is a ResourceProto.
type size struct {
	MiB   int64
	Cores int
}

func sizeIn(m message) size { return size{int64(m.Uint(1)), int(int32(m.Uint(2)))} }

func (s size) encode() message {
	return message{}.Number(1, uint64(s.MiB)).Number(2, uint64(s.Cores))
}

func (s size) String() string { return fmt.Sprintf("<memory:%d, vCores:%d>", s.MiB, s.Cores) }

// nodeAddress returns the host:port of a NodeIdProto.
func nodeAddress(m message) string {
	return net.JoinHostPort(string(m.Get(1)), strconv.FormatUint(m.Uint(2), 10))
}

// anywhere is the place in a request that any node satisfies.
const anywhere = "*"

// resourceRequest says how many containers are wanted on a host, on a rack or anywhere. Only the last may name a label.
func resourceRequest(priority uint64, place string, s size, count int, label string) message {
	m := message{}.Bytes(1, message{}.Number(1, priority)).Text(2, place).Bytes(3, s.encode()).Number(4, uint64(count))
	if place == anywhere {
		m = m.Text(6, label)
	}
	return m
}

// A resource is a file that a node manager copies into a container's folder, if it is still as it was.
type resource struct {
	Scheme, Host string
	Port         int
	Path         string
	Size         int64
	Modified     int64 // in milliseconds
	IsArchive    bool
}

func (r resource) encode() message {
	const archive, file, applicationOnly = 1, 2, 3
	kind := uint64(file)
	if r.IsArchive {
		kind = archive
	}
	url := message{}.Text(1, r.Scheme).Text(2, r.Host).Number(3, uint64(cmp.Or(r.Port, -1))).Text(4, r.Path)
	return message{}.Bytes(1, url).Number(2, uint64(r.Size)).Number(3, uint64(r.Modified)).Number(4, kind).Number(5, applicationOnly)
}

// A launchContext is a ContainerLaunchContextProto. YARN copies its environment into the container's logs, so only credentials is private.
type launchContext struct {
	resources   map[string]resource // by their names in the folder
	credentials []byte
	env         map[string]string
	access      access
}

// access has YARN's lists of who else may see and change an application: users, a space, and groups.
type access struct{ View, Modify string }

// command is the same for every container: nothing of the user's reaches a shell.
const command = "exec ./" + binaryName + " 1><LOG_DIR>/stdout 2><LOG_DIR>/stderr"

func (l launchContext) encode() (m message) {
	for _, name := range slices.Sorted(maps.Keys(l.resources)) {
		m = m.Bytes(1, message{}.Text(1, name).Bytes(2, l.resources[name].encode()))
	}
	for _, name := range slices.Sorted(maps.Keys(l.env)) {
		m = m.Bytes(4, message{}.Text(1, name).Bytes(2, []byte(l.env[name])))
	}
	const view, modify = 1, 2
	return m.Bytes(2, l.credentials).Text(5, command).
		Bytes(6, message{}.Number(1, view).Text(2, l.access.View)).Bytes(6, message{}.Number(1, modify).Text(2, l.access.Modify))
}

// A state is a YarnApplicationStateProto.
type state uint64

const (
	accepted state = iota + 4
	running
	finished
	failed
	killed
)

func (s state) String() string {
	return nameOf(uint64(s), "", "NEW", "NEW_SAVING", "SUBMITTED", "ACCEPTED", "RUNNING", "FINISHED", "FAILED", "KILLED")
}

// A finalStatus is a FinalApplicationStatusProto: what the application says of itself.
type finalStatus uint64

const (
	statusSucceeded finalStatus = iota + 1
	statusFailed
)

func (s finalStatus) String() string {
	return nameOf(uint64(s), "UNDEFINED", "SUCCEEDED", "FAILED", "KILLED", "ENDED")
}

func nameOf(value uint64, names ...string) string {
	if value < uint64(len(names)) {
		return names[value]
	}
	return strconv.FormatUint(value, 10)
}

// A report is an ApplicationReportProto.
type report struct {
	id                       applicationID
	queue, host, diagnostics string
	trackingURL, signpost    string // the resource manager's proxy, and what is behind that
	state                    state
	status                   finalStatus
	attempt                  int // from 1
	submitted                time.Time
}

func reportIn(m message) report {
	return report{
		id: applicationIn(m.Get(1)), queue: string(m.Get(3)), host: string(m.Get(5)), diagnostics: withoutStacks(string(m.Get(10))),
		trackingURL: string(m.Get(9)), signpost: string(m.Get(15)), state: state(m.Uint(8)), status: finalStatus(m.Uint(13)),
		attempt: int(m.Get(16).Uint(2)), submitted: time.UnixMilli(int64(m.Uint(11))),
	}
}

var stackOrBlankLines = regexp.MustCompile(`\n(\tat .*\n?|\t\.\.\. \d+ more\n?|\s*\n)+`)

// withoutStacks shortens YARN's diagnostics to what a user can act on.
func withoutStacks(text string) string {
	return strings.TrimSpace(stackOrBlankLines.ReplaceAllString(text, "\n"))
}

// ordinaryWait is how long an application or a container may take to be placed before the user hears why.
const ordinaryWait = 5 * time.Second

// holdUp says why an application has yet to run, if that is taking long.
func (r report) holdUp() string {
	if r.state >= running || time.Since(r.submitted) < ordinaryWait {
		return ""
	}
	return r.diagnostics
}

func (r report) ended() bool { return r.state >= finished }

// failure says how an application has ended.
func (r report) failure() error {
	how := r.state.String()
	if r.state == finished {
		how = r.status.String()
	}
	return fmt.Errorf("YARN's %v has ended as %s: %s", r.id, how, cmp.Or(r.diagnostics, "no reason was given"))
}
