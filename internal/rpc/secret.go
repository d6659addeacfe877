package rpc

import (
	"crypto/rand"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
)

const (
	minSecretLength = 16
	redacted        = "[secret]"
)

// A Secret is what the processes of one cluster share. The fmt and slog
// packages never show it; JSON carries it, so that it can reach an executor.
type Secret struct {
	// A pointer, because fmt prints a Secret in an unexported field without
	// calling its methods, and then shows only the address.
	text *string
	file string // where it came from, for errors
}

// NewSecret returns a random secret that is stored nowhere.
func NewSecret() Secret {
	return Secret{text: new(rand.Text() + rand.Text())}
}

// LoadSecret reads the user's secret file, making it on first use. The file is
// ISKRA_SECRET_FILE, or else iskra/secret in the user's configuration folder.
func LoadSecret() (Secret, error) {
	path := os.Getenv("ISKRA_SECRET_FILE")
	if path == "" {
		dir, err := os.UserConfigDir()
		if err != nil {
			return Secret{}, fmt.Errorf("finding the secret file: %w; set ISKRA_SECRET_FILE", err)
		}
		path = filepath.Join(dir, "iskra", "secret")
	}
	s, err := readSecret(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return s, err
	}
	if err := createSecret(path); err != nil {
		return Secret{}, fmt.Errorf("making the secret file %s: %w", path, err)
	}
	return readSecret(path)
}

func readSecret(path string) (Secret, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Secret{}, fmt.Errorf("reading the secret: %w", err)
	}
	if info, err := os.Stat(path); err == nil && info.Mode()&0o077 != 0 {
		return Secret{}, fmt.Errorf("other users have access to the secret file: run chmod 600 %s", path)
	}
	text := strings.TrimSpace(string(data))
	if len(text) < minSecretLength {
		return Secret{}, fmt.Errorf("the secret file %s holds fewer than %d characters: delete it to have a new one made", path, minSecretLength)
	}
	return Secret{&text, path}, nil
}

// createSecret links a finished file into place, so that of several processes
// starting at once one wins, and none reads half a secret.
func createSecret(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".secret-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(*NewSecret().text + "\n")
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// Format hides the secret from every verb of package fmt.
func (Secret) Format(f fmt.State, _ rune) { io.WriteString(f, redacted) }

// LogValue hides the secret from package slog.
func (Secret) LogValue() slog.Value { return slog.StringValue(redacted) }

type secretJSON struct {
	Text []byte
	File string
}

// MarshalJSON reveals the secret: send the result only over a private channel.
func (s Secret) MarshalJSON() ([]byte, error) {
	if s.text == nil {
		return []byte("null"), nil
	}
	return json.Marshal(secretJSON{[]byte(*s.text), s.file})
}

// UnmarshalJSON is the inverse of MarshalJSON.
func (s *Secret) UnmarshalJSON(data []byte) error {
	var decoded *secretJSON
	if err := json.Unmarshal(data, &decoded); err != nil || decoded == nil {
		return err
	}
	*s = Secret{new(string(decoded.Text)), decoded.File}
	return nil
}
