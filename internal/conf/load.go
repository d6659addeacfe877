package conf

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Load returns an application's properties: exactly those that `iskra submit`
// handed over if it started this process, and otherwise Defaults.
func Load() (*Conf, error) {
	if handedOver != nil {
		return handedOver.decode()
	}
	return Defaults()
}

// Defaults reads spark-defaults.conf from Dir. The file need not exist.
func Defaults() (*Conf, error) {
	dir := Dir()
	if dir == "" {
		return New(), nil
	}
	c, err := ReadFile(filepath.Join(dir, "spark-defaults.conf"))
	if errors.Is(err, fs.ErrNotExist) {
		return New(), nil
	}
	return c, err
}

// ReadFile reads a file of Spark's properties, such as spark-defaults.conf.
func ReadFile(path string) (*Conf, error) { return readFile(path, "#", entry.sparkValue) }

// ReadProperties reads any other Java properties file. Bytes that are not UTF-8 become U+FFFD.
func ReadProperties(path string) (*Conf, error) { return readFile(path, "", entry.value) }

func readFile(path, comment string, valueOf func(entry) (string, error)) (*Conf, error) {
	lines, err := readLines(path, comment)
	if err != nil {
		return nil, fmt.Errorf("reading properties: %w", err)
	}
	values, err := parseProperties(lines, valueOf)
	if err != nil {
		return nil, fmt.Errorf("%s, %w", path, err)
	}
	return From(values), nil
}

// User returns the name under which this process's applications are listed.
func User() string { return cmp.Or(os.Getenv("SPARK_USER"), os.Getenv("USER")) }

// Dir returns the conf folder: SPARK_CONF_DIR, else conf in Home. It returns ""
// if there is none.
func Dir() string {
	if dir := os.Getenv("SPARK_CONF_DIR"); dir != "" {
		return dir
	}
	if home := Home(); home != "" {
		return filepath.Join(home, "conf")
	}
	return ""
}

// Home returns the folder of the installation: SPARK_HOME, else the one with conf
// in it that holds the binary or its bin folder. It returns "" if there is none.
func Home() string {
	if home := os.Getenv("SPARK_HOME"); home != "" {
		return home
	}
	binary, err := Binary()
	if err != nil {
		return ""
	}
	return homeOf(binary)
}

// Binary returns the path of this program's file, rather than of a link to it.
func Binary() (string, error) {
	binary, err := os.Executable()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(binary)
}

func homeOf(binary string) string {
	homes := []string{filepath.Dir(binary)}
	if filepath.Base(homes[0]) == "bin" {
		homes = append(homes, filepath.Dir(homes[0]))
	}
	for _, home := range homes {
		if info, err := os.Stat(filepath.Join(home, "conf")); err == nil && info.IsDir() {
			return home
		}
	}
	return ""
}
