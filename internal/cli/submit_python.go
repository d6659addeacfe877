package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/python"
)

// A pythonDriver is an interpreter about to take over this process, with the
// package iskra on its path. That package starts the engine when it is needed.
type pythonDriver struct {
	interpreter string
	properties  *conf.Conf
	variables   map[string]string // an empty value removes one
	packages    string            // the folder that holds the package iskra
}

func (s *submission) runPython(properties *conf.Conf, stderr io.Writer) error {
	app, err := filepath.Abs(s.app)
	if err != nil {
		return err
	}
	if _, err := os.Stat(app); err != nil {
		return err
	}
	p, err := s.newPythonDriver(properties, filepath.Base(app), stderr)
	if err != nil {
		return err
	}
	p.variables["PYTHONUNBUFFERED"] = "YES" // as under spark-submit, so that a log keeps up
	return p.exec(append([]string{"-m", "iskra.launch", app}, s.args...))
}

// pythonDriver is that of a shell.
func (s *submission) pythonDriver(defaultName string, stderr io.Writer) (*pythonDriver, error) {
	if s.statusOf != "" || s.kill != "" {
		return nil, errors.New("--status and --kill are for iskra submit")
	}
	c, err := s.properties(stderr)
	if err != nil {
		return nil, err
	}
	return s.newPythonDriver(c, defaultName, stderr)
}

func (s *submission) newPythonDriver(c *conf.Conf, defaultName string, stderr io.Writer) (_ *pythonDriver, err error) {
	p := &pythonDriver{properties: c}
	workers := p.property(workerPythonKey)
	chosen := cmp.Or(p.property(driverPythonKey), workers, defaultDriverPython())
	if p.interpreter, err = exec.LookPath(chosen); err != nil {
		return nil, fmt.Errorf("cannot find Python: %w; PYSPARK_PYTHON or PYSPARK_DRIVER_PYTHON chooses the interpreter", err)
	}
	binary, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if p.packages, err = python.Extract(); err != nil {
		return nil, err
	}
	p.variables = map[string]string{
		"ISKRA_BINARY":   binary,
		"ISKRA_PY_FILES": p.property(pyFilesKey),
		"PYSPARK_PYTHON": cmp.Or(workers, os.Getenv("PYSPARK_PYTHON")),
		"PYTHONHASHSEED": "0",
		"PYTHONPATH":     strings.TrimSuffix(p.packages+":"+os.Getenv("PYTHONPATH"), ":"),
	}
	if p.properties, p.variables["SPARK_REMOTE"], err = s.chooseServer(c); err != nil {
		return nil, err
	}
	if remote := p.variables["SPARK_REMOTE"]; remote != "" {
		if err := addRemoteVariables(p.variables, c, remote); err != nil {
			return nil, err
		}
	}
	p.properties.Set("spark.app.name", cmp.Or(p.property("spark.app.name"), defaultName))
	if s.verbose {
		describe(stderr, p.interpreter, p.properties.All())
	}
	return p, nil
}

// defaultDriverPython is the interpreter of a driver if no property names one.
func defaultDriverPython() string {
	return cmp.Or(os.Getenv("PYSPARK_DRIVER_PYTHON"), os.Getenv("PYSPARK_PYTHON"), "python3")
}

func (p *pythonDriver) property(key string) string {
	value, _ := p.properties.Get(key)
	return value
}

// exec returns only on failure. So signals and the exit status are Python's own.
func (p *pythonDriver) exec(args []string) error {
	if err := setVariables(p.variables); err != nil {
		return err
	}
	return become(p.properties, p.interpreter, args)
}
