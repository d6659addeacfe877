package cli

import (
	"bytes"
	"crypto/x509"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func ownConfigDir(t *testing.T) string {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	dir, err := serverDir()
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestTheTokenStaysOutOfLogs(t *testing.T) {
	path := filepath.Join(ownConfigDir(t), "connect-7.url")
	var log bytes.Buffer
	cmd := new(cobra.Command)
	cmd.SetOut(&log)
	cmd.SetErr(&log)
	if err := new(serverFlags).announce(cmd, "sc://localhost:7/", "sc://localhost:7/;token=hunter2", false, 7); err != nil {
		t.Fatal(err)
	}
	if said := log.String(); strings.Contains(said, "hunter2") || !strings.Contains(said, path) {
		t.Errorf("the log is %q", said)
	}
	url, _ := os.ReadFile(path)
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 || !bytes.Contains(url, []byte("hunter2")) {
		t.Errorf("the file is %v, %v, and holds %q", info, err, url)
	}
}

func TestTheServersOwnCertificateLastsAndCanBeTrusted(t *testing.T) {
	dir := ownConfigDir(t)
	for _, host := range []string{"spark.example", "192.0.2.1"} {
		if _, err := ownCertificate(io.Discard, host); err != nil {
			t.Fatal(err)
		}
		published, _ := os.ReadFile(filepath.Join(dir, "connect-"+host+".crt"))
		roots := x509.NewCertPool()
		if !roots.AppendCertsFromPEM(published) || bytes.Contains(published, []byte("PRIVATE")) {
			t.Fatalf("published %s", published)
		}
		nextRun, err := ownCertificate(io.Discard, host)
		if err == nil {
			_, err = nextRun.Leaf.Verify(x509.VerifyOptions{DNSName: host, Roots: roots})
		}
		if err != nil {
			t.Error(err)
		}
	}
}

func TestOnlyLocalhostIsCalledThat(t *testing.T) {
	for host, want := range map[string]string{"127.0.0.1": "localhost", "::1": "localhost", "127.0.0.2": "127.0.0.2", "192.0.2.1": "192.0.2.1"} {
		if got, err := (&serverFlags{host: host}).clientHost(&net.TCPAddr{IP: net.ParseIP(host)}, ""); got != want {
			t.Errorf("%s is called %s (%v)", host, got, err)
		}
	}
}
