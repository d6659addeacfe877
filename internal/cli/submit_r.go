package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/fetch"
	"github.com/iskra-engine/iskra/r"
)

// runR runs a program in Rscript, which reaches the engine through Spark Connect.
func (s *submission) runR(c *conf.Conf, stderr io.Writer) error {
	app, err := filepath.Abs(s.app)
	if err != nil {
		return err
	}
	if err := checkRProgram(app); err != nil {
		return err
	}
	properties := c.All()
	chosen := cmp.Or(properties["spark.r.driver.command"], properties["spark.r.command"], properties["spark.sparkr.r.command"], "Rscript")
	rscript, err := exec.LookPath(chosen)
	if err != nil {
		return fmt.Errorf("cannot find R: %w; spark.r.command chooses the Rscript to run", err)
	}
	profile, err := r.Profile()
	if err != nil {
		return err
	}
	if properties[archivesKey] != "" && !isDeployed() {
		return fmt.Errorf("%s (%s) is for an R program only in cluster mode, since its tasks run no R", flagOf(archivesKey), archivesKey)
	}
	c, remote, err := s.chooseServer(c)
	if err != nil {
		return err
	}
	c.Set("spark.app.name", cmp.Or(properties["spark.app.name"], filepath.Base(app)))
	if s.verbose {
		describe(stderr, rscript, c.All())
	}

	program := exec.Command(rscript, append([]string{app}, s.args...)...)
	variables := reticulateVariables(properties)
	variables["ISKRA_USER_PROFILE"], variables["R_PROFILE_USER"] = os.Getenv("R_PROFILE_USER"), profile
	if remote == "" {
		program.Env = os.Environ()
		for name, value := range variables {
			program.Env = append(program.Env, name+"="+value)
		}
		return runClient(c, program, stderr)
	}

	if err := addRemoteVariables(variables, c, remote); err != nil {
		return err
	}
	settings := url.Values{} // for the R package, which has no parser of JSON
	for key, value := range sessionSettings(c) {
		settings.Set(key, value)
	}
	variables["ISKRA_SESSION_CONF"] = settings.Encode()
	if err := setVariables(variables); err != nil {
		return err
	}
	if err := fetch.KeepAcrossExec(); err != nil {
		return err
	}
	return fmt.Errorf("running %s: %w", rscript, syscall.Exec(rscript, program.Args, os.Environ()))
}

// checkRProgram names what Rscript would report as an invisible character, or take for one long comment.
func checkRProgram(path string) error {
	text, err := os.ReadFile(path)
	if bytes.HasPrefix(text, []byte("\ufeff")) || bytes.HasPrefix(text, []byte("\xff\xfe")) {
		return fmt.Errorf("%s starts with a byte order mark, which Rscript cannot read; save it as UTF-8 without one", path)
	} else if bytes.ContainsRune(text, '\r') && !bytes.ContainsRune(text, '\n') {
		return fmt.Errorf("the lines of %s end in CR alone, which Rscript cannot read; save it with Unix or Windows line endings", path)
	}
	return err
}

// reticulateVariables offer the interpreter that a Python program would get. Left to
// itself, reticulate would download one, which has no PySpark.
func reticulateVariables(properties map[string]string) map[string]string {
	variables := map[string]string{}
	name, chosen := "RETICULATE_PYTHON", cmp.Or(properties[driverPythonKey], properties[workerPythonKey])
	if chosen == "" { // so one that the program or its project chooses comes first
		name = "RETICULATE_PYTHON_FALLBACK"
		chosen = cmp.Or(os.Getenv(name), defaultDriverPython())
	}
	if path, err := exec.LookPath(chosen); err == nil {
		variables[name] = path
	} else if name == "RETICULATE_PYTHON" {
		variables[name] = chosen // for reticulate to report, if the program needs Python at all
	}
	return variables
}
