// Package r holds the R package iskra, and the profile with which R starts under `iskra submit`.
package r

import (
	"embed"
	"fmt"
	"path/filepath"

	"github.com/iskra-engine/iskra/internal/embedded"
)

//go:embed profile.R iskra/DESCRIPTION iskra/NAMESPACE iskra/R/*.R iskra/man/*.Rd
var source embed.FS

var extract = embedded.Extractor("r", source)

// Profile returns the path of profile.R, which has the package's source beside it.
func Profile() (string, error) {
	dir, err := extract()
	if err != nil {
		return "", fmt.Errorf("running R needs a cache folder, which XDG_CACHE_HOME or HOME chooses: %w", err)
	}
	return filepath.Join(dir, "profile.R"), nil
}
