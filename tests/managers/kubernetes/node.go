package kubernetes

import (
	_ "embed"
	"encoding/json/v2"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/iskra-engine/iskra/tests/harness"
)

//go:embed node.sh
var nodeScript string

// unpacked returns the path of a file of Debian's containerd, runc, CNI plugins or BusyBox.
func unpacked(path string) string { return harness.Root(".cache", "containerd", path) }

func (c *Cluster) startNode(files map[string]string, shared []string) {
	c.t.Helper()
	c.writeImages(files)
	c.write("cni/pods.conflist", fmt.Sprintf(`{"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "bridge", "isDefaultGateway": true,
		"ipam": {"type": "host-local", "subnet": %q}}]}`, podRange))
	c.write("containerd.toml", fmt.Sprintf(`version = 2
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs", "io.containerd.snapshotter.v1.btrfs",
  "io.containerd.snapshotter.v1.devmapper", "io.containerd.snapshotter.v1.zfs"]
debug.level = "warn"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = %q
restrict_oom_score_adj = true
disable_apparmor = true
cni = {bin_dir = %q, conf_dir = %q}
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
base_runtime_spec = %q
`, pauseImage, unpacked("usr/lib/cni"), c.path("cni"), c.write("container.json", c.containerSpec(shared))))
	c.write("kubelet.yaml", `apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
protectKernelDefaults: true
makeIPTablesUtilChains: false
oomScoreAdj: 0
failSwapOn: false
resolvConf: ""
volumePluginDir: /var/lib/kubelet/volume-plugins
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 1Mi}
volumeStatsAggPeriod: 2s
`)

	cmd := exec.Command("bash", c.write("node.sh", nodeScript), c.dir)
	cmd.Env = []string{"NODE_IP=" + c.Worker.Addr, "GOGC=400",
		"PATH=" + strings.Join([]string{unpacked("usr/bin"), filepath.Dir(program("kubelet")), "/usr/sbin:/usr/bin:/sbin:/bin"}, ":")}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		c.t.Fatal(err)
	}
	c.node = c.Worker.Start(cmd)
	c.t.Cleanup(func() {
		stdin.Close()
		c.node.Succeeds()
	})
	c.node.AwaitLog("Successfully registered node")
	harness.Eventually(c.t, "the node to take pods", func() bool { return c.Get(c.t, "/api/v1/nodes/worker").At("spec", "taints") == nil })
}

// containerSpec is what containerd builds every container on. It lends them the machine's
// programs and Python, which would take long to put in an image.
func (c *Cluster) containerSpec(shared []string) string {
	c.t.Helper()
	text, err := exec.Command(unpacked("usr/bin/ctr"), "oci", "spec").Output()
	if err != nil {
		c.t.Fatalf("ctr: %v; run this suite with make", err)
	}
	var spec Object
	if err := json.Unmarshal(text, &spec); err != nil {
		c.t.Fatal(err)
	}
	delete(spec["process"].(map[string]any), "rlimits")
	mounts := slices.DeleteFunc(spec["mounts"].([]any), func(mount any) bool { return mount.(map[string]any)["destination"] == "/run" })
	lend := func(mode string, folders ...string) {
		for _, folder := range folders {
			if _, err := os.Stat(folder); err == nil {
				mounts = append(mounts, Object{"type": "bind", "source": folder, "destination": folder, "options": []string{"rbind", mode}})
			}
		}
	}
	prefixes, err := exec.Command(harness.Python(c.t), "-c", "import sys; print(sys.prefix); print(sys.base_prefix, end='')").Output()
	if err != nil {
		c.t.Fatal(err)
	}
	lend("ro", append(strings.Split(string(prefixes), "\n"), "/usr", "/bin", "/lib", "/lib64")...)
	lend("rw", shared...)
	spec["mounts"] = mounts
	return spec.String()
}

// Processes returns the ids of those in the containers of a pod, parents first.
func (c *Cluster) Processes(pod string) []int {
	return slices.DeleteFunc(harness.Descendants(c.node.PID()), func(pid int) bool {
		variables, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
		return !slices.Contains(strings.Split(string(variables), "\x00"), "HOSTNAME="+pod)
	})
}
