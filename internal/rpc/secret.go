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
	path, err := findSecret()
	if err != nil {
		return Secret{}, err
	}
	s, err := readSecret(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return s, err
	}
	// A link fails if the file exists, so of several processes that start at once, one wins.
	if err := NewSecret().store(path, os.Link); err != nil && !errors.Is(err, fs.ErrExist) {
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

func findSecret() (string, error) {
	if path := os.Getenv("ISKRA_SECRET_FILE"); path != "" {
		return path, nil
	}
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("finding the secret file: %w; set ISKRA_SECRET_FILE", err)
	}
	return filepath.Join(dir, "iskra", "secret"), nil
}

// store writes a draft and has publish put it in place, so that nobody reads half a secret.
func (s Secret) store(path string, publish func(draft, path string) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".secret-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(*s.text + "\n")
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return publish(draft.Name(), path)
}

// Save writes s to a private file, which ISKRA_SECRET_FILE can then name.
func (s Secret) Save(path string) error { return s.store(path, os.Rename) }

// File returns the absolute path that s was read from, or "" if it is stored nowhere.
func (s Secret) File() string {
	if s.file == "" {
		return ""
	}
	path, _ := filepath.Abs(s.file)
	return path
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
