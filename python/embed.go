// Package python holds the Python package iskra, so that the binary needs nothing
// of its own installed in an interpreter. The package is flat: only the files
// iskra/*.py are embedded.
package python

import (
	"embed"
	"fmt"

	"github.com/iskra-engine/iskra/internal/embedded"
)

//go:embed iskra/*.py
var source embed.FS

var extract = embedded.Extractor("python", source)

// Extract returns a folder for PYTHONPATH that holds the package.
func Extract() (string, error) {
	dir, err := extract()
	if err != nil {
		return "", fmt.Errorf("running Python needs a cache folder, which XDG_CACHE_HOME or HOME chooses: %w", err)
	}
	return dir, nil
}
