package rpc

import (
	"bytes"
	"encoding/json/v2"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func secretPath(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "iskra", "secret")
	t.Setenv("ISKRA_SECRET_FILE", path)
	return path
}

func TestFirstUsersAgreeOnOneSecret(t *testing.T) {
	path := secretPath(t)
	secrets := make([]Secret, 8)
	var users sync.WaitGroup
	for i := range secrets {
		users.Go(func() {
			var err error
			if secrets[i], err = LoadSecret(); err != nil {
				t.Error(err)
			}
		})
	}
	if users.Wait(); t.Failed() {
		return
	}
	for _, s := range secrets {
		if *s.text != *secrets[0].text {
			t.Fatal("two users got different secrets")
		}
	}
	info, _ := os.Stat(path)
	if listing, _ := os.ReadDir(filepath.Dir(path)); len(listing) != 1 || info.Mode() != 0o600 {
		t.Errorf("the folder holds %v, and the file's mode is %v", listing, info.Mode())
	}
}

func TestUnsafeSecretFileIsRefused(t *testing.T) {
	path := secretPath(t)
	if _, err := LoadSecret(); err != nil {
		t.Fatal(err)
	}
	os.Chmod(path, 0o644)
	if _, err := LoadSecret(); err == nil || !strings.Contains(err.Error(), "chmod 600 "+path) {
		t.Errorf("a public file: %v", err)
	}
	os.Chmod(path, 0o600)
	os.Truncate(path, 0)
	if _, err := LoadSecret(); err == nil || !strings.Contains(err.Error(), "fewer than") {
		t.Errorf("an empty file: %v", err)
	}
}

func TestSecretIsNeverPrinted(t *testing.T) {
	s := NewSecret()
	var out bytes.Buffer
	for _, holder := range []any{s, &s, struct{ S Secret }{s}, struct{ s Secret }{s}} {
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q"} {
			fmt.Fprintf(&out, verb, holder)
		}
		slog.New(slog.NewTextHandler(&out, nil)).Info("", "holder", holder)
	}
	if strings.Contains(out.String(), *s.text) {
		t.Error(out.String())
	}
	out.Reset()
	if slog.New(slog.NewJSONHandler(&out, nil)).Info("", "s", s); !strings.Contains(out.String(), `"s":"[secret]"`) {
		t.Error(out.String())
	}
}

func TestSecretSurvivesJSON(t *testing.T) {
	sent := NewSecret()
	var received Secret
	data, err := json.Marshal(sent)
	if err == nil {
		err = json.Unmarshal(data, &received)
	}
	if err != nil || *received.text != *sent.text {
		t.Errorf("the secret changed: %v", err)
	}
}
