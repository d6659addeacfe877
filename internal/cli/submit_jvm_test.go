package cli

import (
	"archive/zip"
	"bytes"
	"testing"
)

func TestTheMainClassComesFromTheManifest(t *testing.T) {
	for manifest, want := range map[string]string{
		"Manifest-Version: 1.0\r\nMain-Class: com.exam\r\n ple.App\r\n\r\n": "com.example.App",
		"Manifest-Version: 1.0\nmain-class: App\n":                          "App",
		"Manifest-Version: 1.0\n":                                           "",
	} {
		var jar bytes.Buffer
		archive := zip.NewWriter(&jar)
		entry, _ := archive.Create("META-INF/MANIFEST.MF")
		entry.Write([]byte(manifest))
		archive.Close()
		dir := t.TempDir()
		write(t, dir, "app.jar", jar.String())
		if got, err := mainClassOf(dir+"/app.jar", ""); got != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v", manifest, got, err)
		}
	}
}
