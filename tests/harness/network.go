package harness

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"testing"
)

// A Network is a set of machines made of Linux namespaces, on two switches. Nothing in it
// has a route to the outside, or outlives the test. It needs root, iproute2 and util-linux.
type Network struct {
	t        testing.TB
	switches *Node
	nodes    int
}

// A Node has its own network cards, host name and mounts. It shares the test's process
// ids, and its files until something is mounted over them.
type Node struct {
	Name  string
	Addr  string // of its second card, which is the cluster's
	Other string // of its first card, on another network

	t      testing.TB
	holder *Process // keeps the namespaces in being
}

// cards are each node's, and name the switch that they are on. The addresses are
// among those that are set aside for documentation.
var cards = [2]struct{ name, prefix string }{{"eth0", "192.0.2."}, {"eth1", "198.51.100."}}

// NewNetwork returns a network with no nodes yet.
func NewNetwork(t testing.TB) *Network {
	t.Helper()
	n := &Network{t: t, switches: isolate(t, "switches")}
	for _, card := range cards {
		n.switches.Must(`ip link add "$1" up type bridge`, card.name)
	}
	return n
}

// AddNode plugs a new machine into both switches.
func (n *Network) AddNode(name string) *Node {
	n.t.Helper()
	n.nodes++
	node, number := isolate(n.t, name), strconv.Itoa(n.nodes)
	node.Other, node.Addr = cards[0].prefix+number, cards[1].prefix+number
	for _, card := range cards {
		n.switches.Must(`ip link add "$1" type veth peer name "$2" netns "$3"; ip link set "$1" master "$2" up`,
			card.name+"-"+number, card.name, strconv.Itoa(node.holder.PID()))
		node.Must(`ip address add "$2/24" dev "$1"; ip link set "$1" up`, card.name, card.prefix+number)
	}
	return node
}

// Cut silently drops all packets between two nodes, as a broken switch would: each sends
// the other's to a card that does not exist. Both still reach every other node.
func (n *Network) Cut(a, b *Node) {
	n.t.Helper()
	betweenCards(a, b, `ip neighbour replace "$2" dev "$1" lladdr 02:00:00:00:00:00 nud permanent`)
}

// Mend undoes a Cut.
func (n *Network) Mend(a, b *Node) {
	n.t.Helper()
	betweenCards(a, b, `ip neighbour delete "$2" dev "$1"`)
}

func betweenCards(a, b *Node, script string) {
	a.t.Helper()
	for from, to := range map[*Node]*Node{a: b, b: a} {
		from.Must(script, cards[0].name, to.Other)
		from.Must(script, cards[1].name, to.Addr)
	}
}

func isolate(t testing.TB, name string) *Node {
	t.Helper()
	// The holder waits for its stdin to close, so it ends even if the test is killed.
	cmd := exec.Command("unshare", "--net", "--uts", "--mount", "--propagation", "private",
		"sh", "-ec", `hostname "$0"; ip link set lo up; echo isolated >&2; read _`, name)
	if _, err := cmd.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	node := &Node{Name: name, t: t, holder: start(t, cmd)}
	node.holder.AwaitLog("isolated")
	t.Cleanup(func() {
		Eventually(t, "the processes of "+name+" to end", func() bool {
			left := node.Processes()
			for _, pid := range left {
				syscall.Kill(pid, syscall.SIGKILL)
			}
			return len(left) == 0
		})
	})
	return node
}

// Start starts a command on the node, in its Dir and with its Env. The process's id is the command's own.
func (n *Node) Start(cmd *exec.Cmd) *Process {
	n.t.Helper()
	return start(n.t, n.enter(cmd))
}

func (n *Node) enter(cmd *exec.Cmd) *exec.Cmd {
	enter := exec.Command("nsenter", "--target", strconv.Itoa(n.holder.PID()), "--net", "--uts", "--mount")
	if cmd.Dir != "" {
		enter.Args = append(enter.Args, "--wdns="+cmd.Dir)
	}
	enter.Args = slices.Concat(enter.Args, []string{"--", cmd.Path}, cmd.Args[1:])
	enter.Env, enter.Stdin = cmd.Env, cmd.Stdin
	return enter
}

// Must runs a shell script on the node with arguments, and returns its output. Each of its commands must succeed.
func (n *Node) Must(script string, args ...string) string {
	n.t.Helper()
	output, err := n.enter(exec.Command("/bin/sh", append([]string{"-ec", script, n.Name}, args...)...)).CombinedOutput()
	if err != nil {
		n.t.Fatalf("%s$ %s: %v\n%s", n.Name, script, err, output)
	}
	return string(output)
}

// Path returns the path by which the test reaches a file of the node's.
func (n *Node) Path(path string) string { return fmt.Sprintf("/proc/%d/root%s", n.holder.PID(), path) }

// Processes returns the ids of all that run on the node, daemons and orphans too.
func (n *Node) Processes() (pids []int) {
	namespace := func(pid int) string {
		name, _ := os.Readlink(fmt.Sprintf("/proc/%d/ns/net", pid))
		return name
	}
	own := namespace(n.holder.PID())
	if own == "" || n.holder.hasEnded() { // its id may be another's by now
		return nil
	}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && pid != n.holder.PID() && namespace(pid) == own {
			pids = append(pids, pid)
		}
	}
	return pids
}

// StartOn starts an iskra command on a node, with the site's secret and conf, and
// with the node's address as SPARK_LOCAL_IP.
func (s *Site) StartOn(node *Node, args ...string) *Process {
	s.t.Helper()
	cmd := exec.Command(Iskra(s.t), args...)
	cmd.Dir, cmd.Env = s.dir, append(slices.Clip(s.env), "SPARK_LOCAL_IP="+node.Addr)
	return start(s.t, node.enter(cmd))
}
