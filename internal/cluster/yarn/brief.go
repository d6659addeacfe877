package yarn

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/iskra-engine/iskra/internal/cluster/runner"
	"github.com/iskra-engine/iskra/internal/rpc"
)

// A brief is all that an application master is told by its submitter. It is too large for a container's
// credentials, which the resource manager keeps in ZooKeeper, so it is staged, sealed with the secret that is there.
type brief struct {
	App     applicationID
	User    string
	Site    site
	Keytab  []byte
	Env     map[string]string
	Staging string
	Racks   map[string]string // by host

	Resources map[string]resource // of every executor
	Access    access

	Attempts         attempts
	Pace             pace
	History          string // the application's page once it has ended
	DiagnosticsBytes int

	// In client mode.
	Driver           string // host:port
	SilenceIsFailure bool

	// In cluster mode.
	Spec    *runner.Spec
	Shipped []string // the real names of the driver's files
}

// placed lists the user's among the resources.
func (b brief) placed() string {
	return strings.Join(slices.DeleteFunc(slices.Sorted(maps.Keys(b.Resources)), func(name string) bool { return name == binaryName }), ",")
}

func sealer(s rpc.Secret) (cipher.AEAD, error) {
	key, err := s.Derive("iskra yarn brief")
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

func (b brief) seal(s rpc.Secret) ([]byte, error) {
	aead, err := sealer(s)
	if err != nil {
		return nil, err
	}
	plain, err := json.Marshal(b, jsontext.AllowInvalidUTF8(true))
	return aead.Seal(nil, nil, plain, nil), err
}

func unsealBrief(sealed []byte, s rpc.Secret) (b brief, _ error) {
	aead, err := sealer(s)
	if err != nil {
		return b, err
	}
	plain, err := aead.Open(nil, nil, sealed, nil)
	if err != nil {
		return b, fmt.Errorf("%s has been changed since it was staged: %w", briefName, err)
	}
	err = json.Unmarshal(plain, &b)
	return b, err
}
