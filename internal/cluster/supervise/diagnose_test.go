package supervise

import (
	"errors"
	"os/exec"
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

func TestTellingLine(t *testing.T) {
	for stderr, want := range map[string]string{
		"": "",
		"starting\npanic: boom\n\ngoroutine 1 [running]:\nmain.main()\n":                  "panic: boom",
		"runtime: goroutine stack exceeds limit\nfatal error: stack overflow\n\nframes\n": "fatal error: stack overflow",
		"SIGSEGV: segmentation violation\nPC=0x0\n":                                       "SIGSEGV: segmentation violation",
		"first\nusage: app FILE\n\n":                                                      "usage: app FILE",
		strings.Repeat("x", 9999):                                                         strings.Repeat("x", maxLineLength) + "...",
	} {
		if got := TellingLine(stderr); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestBlame(t *testing.T) {
	asked := errors.New("killed by the driver")
	for _, c := range []struct {
		script    string
		killedFor error
		oom       bool
		want      protocol.Ended
	}{
		{"exit 3", nil, false, protocol.Ended{Reason: "exit status 3", BlameApp: true}},
		{"exit 3", asked, true, protocol.Ended{Reason: "exit status 3", BlameApp: true}},
		{"kill -9 $$", nil, false, protocol.Ended{Reason: "signal: killed"}},
		{"kill -9 $$", asked, false, protocol.Ended{Reason: "killed by the driver"}},
		{"kill -9 $$", asked, true, protocol.Ended{Reason: "killed, probably by the kernel for lack of memory", BlameApp: true}},
	} {
		cmd := exec.Command("/bin/sh", "-c", c.script)
		cmd.Run()
		if got := diagnose(cmd.ProcessState, c.killedFor, c.oom, func() string { return "" }); got != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}
