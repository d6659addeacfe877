package kubernetes

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/iskra-engine/iskra/internal/conf"
)

func TestATemplateIsOneDocument(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pod.yaml")
	for text, good := range map[string]bool{"---\nkind: Pod\n---\n": true, "kind: Pod\n---\nspec: {priority: 1}\n": false} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := readTemplate(t.Context(), conf.From(map[string]string{prefix + "executor.podTemplateFile": path}), executorRole); (err == nil) != good {
			t.Errorf("%q gives %v", text, err)
		}
	}
}
