package cluster

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/iskra-engine/iskra/internal/rpc"
	"github.com/iskra-engine/iskra/tests/harness"
)

func TestDriverAndExecutorPortsNeedTheSecret(t *testing.T) {
	c := harness.StartCluster(t, 1)
	app := startBusy(t, c)
	executor := app.Await("task").PID
	ports := append(harness.Ports(t, app.PID()), harness.Ports(t, executor)...)
	if len(ports) != 4 {
		t.Errorf("the ports are %v, want the driver's three and the executor's one", ports)
	}
	t.Setenv("ISKRA_SECRET_FILE", c.SecretFile())
	secret, err := rpc.LoadSecret()
	if err != nil {
		t.Fatal(err)
	}
	for _, port := range ports {
		conn, err := rpc.Dial(t.Context(), port, secret)
		if err != nil {
			t.Fatalf("with the secret: %v", err)
		}
		conn.Close()
		for name, credential := range map[string][]tls.Certificate{"no": nil, "a wrong": {otherCertificate(t)}} {
			if err := readAs(port, credential); err == nil || !strings.Contains(err.Error(), "remote error: tls") {
				t.Errorf("%s answered %s credential with %v, want a refusal", port, name, err)
			}
		}
	}
	app.Open("task")
	quietly(t, app.Process)
}

// readAs does not check the server, as rpc.Dial would, so any refusal is the server's.
func readAs(port string, credential []tls.Certificate) error {
	conn, err := tls.Dial("tcp", port, &tls.Config{InsecureSkipVerify: true, Certificates: credential})
	if err != nil {
		return err
	}
	defer conn.Close()
	conn.SetDeadline(time.Now().Add(harness.Patience))
	_, err = conn.Read(make([]byte, 1))
	return err
}

func otherCertificate(t *testing.T) tls.Certificate {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	return tls.Certificate{Certificate: [][]byte{certificate}, PrivateKey: private}
}
