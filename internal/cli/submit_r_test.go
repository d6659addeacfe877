package cli

import (
	"strings"
	"testing"
)

func TestAProgramThatRWouldMisreadIsRefused(t *testing.T) {
	for text, want := range map[string]string{"\ufeffx <- 1\n": "byte order mark", "# all\rx <- 1\r": "CR alone", "# all\r\nx <- 1\r\n": ""} {
		err := checkRProgram(write(t, t.TempDir(), "a.R", text))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}
