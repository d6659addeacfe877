package deploy

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/iskra-engine/iskra/internal/conf"
)

const (
	envScript       = "spark-env.sh"
	sourcedVariable = "SPARK_ENV_LOADED"
)

// sourceScript sources $0 and becomes its arguments. The script can neither read the
// command's input nor write among its results. Its status is only that of its last
// line, so that is no reason to stop; but half a script is.
const sourceScript = `iskra_command=("$@"); set -a --
. "$0" </dev/null >&2 || "$BASH" -n "$0" 2>/dev/null || { echo "iskra: $0 has a syntax error" >&2; exit 1; }
exec "${iskra_command[@]}"`

// SourceEnv has bash source conf/spark-env.sh and then run this program again, in
// this process and with args. So all that the script does takes effect, ulimit and
// umask too. It returns nil if there is no script, or it has been sourced already.
//
// Either way it sets SPARK_CONF_DIR, by which an application that is built
// elsewhere finds the same folder.
func SourceEnv(args []string) error {
	dir := confDir()
	if dir == "" {
		return nil
	}
	os.Setenv("SPARK_CONF_DIR", dir)
	if os.Getenv(sourcedVariable) != "" {
		return nil
	}
	path := filepath.Join(dir, envScript)
	text, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	}
	if err := checkScript(path, string(text)); err != nil {
		return err
	}
	bash, err := exec.LookPath("bash")
	if err != nil {
		return fmt.Errorf("sourcing %s: %w", path, err)
	}
	binary, err := conf.Binary()
	if err != nil {
		return err
	}
	os.Setenv(sourcedVariable, "1")
	if home := conf.Home(); home != "" {
		os.Setenv("SPARK_HOME", home)
	}
	argv := append([]string{"bash", "--norc", "-c", sourceScript, path, binary}, args...)
	return fmt.Errorf("sourcing %s: %w", path, syscall.Exec(bash, argv, os.Environ()))
}

// checkScript finds what would have a shell go on without a variable, or with the wrong text in it.
func checkScript(path, text string) error {
	if strings.Contains(text, "\r\n") || strings.HasPrefix(text, "\ufeff") {
		return fmt.Errorf("%s has Windows line endings or a byte order mark, which a shell would take for text; dos2unix removes them", path)
	} else if strings.ContainsAny(text, "\r\x00") {
		return fmt.Errorf("%s is not text that a shell can read; save it as UTF-8 with Unix line endings", path)
	}
	// Only Spark's own variables are looked at: other lines may be any program's text.
	assignment := regexp.MustCompile(`^([\s\p{Z}]*(?:export[\s\p{Z}]+)?)((?:PY)?SPARK_\w+|\w+_(?:HOME|CONF_DIR))([\s\p{Z}]*)=(.*)`)
	for i, line := range strings.Split(text, "\n") {
		parts := assignment.FindStringSubmatch(line)
		if parts == nil {
			continue
		}
		before, name, gap, value := parts[1], parts[2], parts[3], parts[4]
		value, _, _ = strings.Cut(value, " #")
		var slip string
		switch words := strings.Fields(value); {
		case strings.ContainsAny(before+value, "\u00a0\u202f"):
			slip = "a non-breaking space; type a plain one"
		case gap != "" || len(words) == 1 && value[0] == ' ':
			slip = "a space beside its =; remove it"
		case strings.IndexAny(value, "“”„‘’") == 0:
			slip = `curly quotes; type " or '`
		default:
			continue
		}
		return fmt.Errorf("%s, line %d: a shell would not set %s as it is meant, because the line has %s", path, i+1, name, slip)
	}
	return nil
}
