package worker

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

const idle = "echo started; while :; do sleep 0.02; done"

func TestDriverGetsItsFilesAndKeepsWhatItWrites(t *testing.T) {
	r := startRig(t)
	order := launchOf(r.script(`echo "$ISKRA_DRIVER_ID $SPARK_LOCAL_IP $1 $(cat in.txt .hidden)"; echo 42 >result; cat /dev/fd/$ISKRA_CONF_FD >&2; env`),
		r.file("in.txt", "in"), r.file(".hidden", "put"))
	order.Spec.Args = [][]byte{[]byte("two words")}
	order.Spec.Properties = map[string]string{"spark.db.password": "hunter2", "spark.driver.host": "laptop"}
	r.launch(order)
	r.wantEnd(protocol.DriverFinished, "")
	if got := r.output("driver-1", "stdout"); !strings.HasPrefix(got, "driver-1 127.0.0.1 two words input\n") || strings.Contains(got, "hunter2") {
		t.Errorf("it printed %.200q", got)
	}
	r.wantLeft("driver-1/.iskra", "driver-1/files/result", "driver-1/stderr", "driver-1/stdout")
	if got := r.output("driver-1", "stderr"); !strings.Contains(got, "hunter2") || strings.Contains(got, "laptop") {
		t.Errorf("its properties were %s", got)
	}

	r.master.Send(order) // repeated by a master that missed the end
	r.wantEnd(protocol.DriverFinished, "")
	if s := r.worker.Summary(); len(s.FinishedDrivers) != 1 || s.FinishedDrivers[0].Name != "demo" || s.CoresUsed != 0 || s.MasterWebUIURL != "http://master" {
		t.Errorf("got %+v", s)
	}
}

func TestCrashIsDiagnosedAcrossRolledLogs(t *testing.T) {
	r := startRig(t, rolling+"maxSize=1k", rolling+"maxRetainedFiles=3", rolling+"enableCompression=true")
	order := launchOf(r.script(`[ "$1" ] && exit 5; exec >&2; seq 2000; echo "panic: boom"; seq 500; exit 3`))
	r.launch(order)
	if end := r.wantEnd(protocol.DriverFailed, "exit status 3: panic: boom"); end.ExitStatus != 3 {
		t.Errorf("got %+v", end)
	}
	var all strings.Builder
	for i := range 2500 {
		if fmt.Fprintln(&all, i%2000+1); i == 1999 {
			all.WriteString("panic: boom\n")
		}
	}
	rolled, _ := filepath.Glob(filepath.Join(r.dir, "driver-1", "stderr.*.gz"))
	if kept := r.output("driver-1", "stderr"); len(rolled) != 3 || len(kept) < 3000 || len(kept) > 4096 || !strings.HasSuffix(all.String(), "\n"+kept) {
		t.Errorf("%q hold %q", rolled, kept)
	}

	order.Attempt, order.Spec.Args = 1, [][]byte{[]byte("quietly")}
	r.master.Send(order)
	if end := r.wantEnd(protocol.DriverFailed, ""); end.Reason != "exit status 5" || end.Attempt != 1 {
		t.Errorf("a later attempt was blamed for the first: %+v", end)
	}
}

func TestKillAsksBeforeItForces(t *testing.T) {
	r := startRig(t)
	r.launch(launchOf(r.script(`trap "echo tidied; exit 0" TERM; ` + idle)))
	r.awaitOutput("driver-1", "started")
	r.master.Send(protocol.KillDriver{ID: "driver-1"})
	r.wantEnd(protocol.DriverKilled, "on request")
	r.awaitOutput("driver-1", "tidied")
}

func TestStoppedWorkerForcesADriverAndTellsTheMaster(t *testing.T) {
	r := startRig(t, "spark.worker.driverTerminateTimeout=50ms")
	r.launch(launchOf(r.script(`trap "" TERM; ` + idle)))
	r.awaitOutput("driver-1", "started")
	r.stop()
	r.expect[protocol.Decommission](r.master)
	r.wantEnd(protocol.DriverError, "its worker was stopped")
	r.must(<-r.ended)
	r.wantLeft("driver-1/.iskra", "driver-1/stdout")
}

func TestDriverThatCannotStart(t *testing.T) {
	r := startRig(t)
	r.launch(launchOf(r.file("program", "not a program")))
	r.wantEnd(protocol.DriverError, "exec format error")
	r.master.Send(protocol.LaunchDriver{ID: "../escape"})
	r.wantEnd(protocol.DriverError, "not a plain file name")
	r.wantLeft()
}

func TestDriverOutlivesTheMaster(t *testing.T) {
	r := startRig(t)
	r.master.Send(launchOf(r.script(`echo started; until [ -e go ]; do sleep 0.02; done`)))
	broken := r.accept(r.port)
	broken.Send(r.files.Answer(r.expect[protocol.Fetch](broken)))
	r.expect[protocol.Fetch](broken)
	broken.Close()
	r.serveFiles()
	r.awaitOutput("driver-1", "started")

	r.master.Close()
	if again := r.admit(); len(again.Drivers) != 1 || again.Drivers[0].ID != "driver-1" {
		t.Errorf("got %+v", again)
	}

	// Even a decommissioned worker stays until a master knows that its driver is done.
	r.master.Close()
	r.await("the master's loss", func() bool { return r.worker.Summary().State == "WAITING" })
	r.worker.Decommission()
	r.write("driver-1/files/go", "")
	r.await("the driver's end", func() bool { return len(r.worker.Summary().FinishedDrivers) == 1 })
	if again := r.admit(); !again.Decommissioned || len(again.Drivers) != 0 || len(again.DriversEnded) != 1 || again.DriversEnded[0].State != protocol.DriverFinished {
		t.Errorf("got %+v", again)
	}
	r.must(<-r.ended)
}

func TestLogThatCannotBeWrittenStopsNothing(t *testing.T) {
	r := startRig(t)
	r.write("driver-1/stdout/in the way", "")
	r.launch(launchOf(r.script("seq 200000"))) // more than a pipe holds
	r.wantEnd(protocol.DriverFinished, "")
}
