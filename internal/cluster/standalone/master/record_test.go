package master

import (
	"bytes"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

func goldenRecords() []recorded {
	at := func(second int) time.Time { return time.Date(2027, 1, 2, 3, 4, second, 0, time.UTC) }
	return []recorded{
		&app{
			RegisterApp: protocol.RegisterApp{
				ID: "app-1", Name: "naïve", User: "ann", Page: "http://h:4040", Driver: "driver-1", Submitted: at(1), ExecutorMemory: 1 << 30,
			},
			state: appKilled, reason: "why", ended: at(2), coresAtEnd: 4, dismissed: true,
		},
		&driver{
			id: "driver-1", submitted: at(1), started: at(2), ended: at(3), state: protocol.DriverError, reason: "why",
			attempt: 3, exitStatus: 7, worker: "worker-1", host: "h", failures: 2, errors: 1, killed: true, lost: true,
			spec: protocol.DriverSpec{
				Name: "job", User: "ann", Platform: "linux/amd64", Cores: 1, Memory: 1 << 30, Supervise: true,
				Binary: protocol.File{Name: "job", Size: 2, SHA256: "aa"}, Files: []protocol.File{{Name: "f", Size: 1, SHA256: "bb"}},
				Args: [][]byte{[]byte("caf\xe9")}, Properties: map[string]string{"spark.b": "", "spark.a": "hunter2"},
			},
		},
	}
}

func readGolden(t *testing.T, key string) []byte {
	data, err := os.ReadFile("testdata/records/" + key)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// If this fails, raise recordVersion, and go on reading these files.
func TestRecordFormatIsPinned(t *testing.T) {
	for _, want := range goldenRecords() {
		golden := readGolden(t, want.key())
		if got := encode(want.record()); !bytes.Equal(got, golden) {
			t.Errorf("%s is now written as\n%s", want.key(), got)
		}
		r, err := decode(want.key(), golden)
		if err != nil {
			t.Fatal(err)
		}
		var got recorded
		if r.App != nil {
			got = r.App.restore()
		} else {
			got = r.Driver.restore()
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("read %+v, want %+v", got, want)
		}
	}
}

func TestEveryDamageToARecordIsNoticed(t *testing.T) {
	golden := readGolden(t, "driver-1")
	for i := range golden {
		flipped := bytes.Clone(golden)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{golden[:i], flipped} {
			if _, err := decode("driver-1", damaged); err == nil || strings.Contains(err.Error(), "hunter") {
				t.Fatalf("got %v for %q", err, damaged)
			}
		}
	}
	if _, err := decode("driver-2", golden); err == nil {
		t.Error("a record was accepted under another's name")
	}
}

func TestRecordsFitInZooKeeper(t *testing.T) {
	long := strings.Repeat("\x00", 1<<20) // JSON takes six bytes for each
	a := &app{RegisterApp: protocol.RegisterApp{Name: long, User: long, Page: long, Driver: long}, reason: long}
	if size := max(len(encode(a.record())), maxSpecSize+len(encode((&driver{reason: long}).record()))); size > 900<<10 {
		t.Errorf("a record may take %d bytes", size)
	}
}
