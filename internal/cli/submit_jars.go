package cli

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/iskra-engine/iskra/internal/conf"
)

const (
	jarsKey         = "spark.jars"
	packagesKey     = "spark.jars.packages"
	excludesKey     = "spark.jars.excludes"
	repositoriesKey = "spark.jars.repositories"
)

// driverJar matches the Maven artifact or the file of a JDBC driver whose database is built in.
var driverJar = regexp.MustCompile(`(?i)^([\w.]+:)?(postgresql|mysql-connector-j(ava)?|mariadb-java-client|sqlite-jdbc)([-_:].*|\.jar)?$`)

func isDriver(name string) bool { return driverJar.MatchString(path.Base(name)) }

// checkJVMFlags refuses the classes that nothing would load.
func (s *submission) checkJVMFlags() error {
	if hasExtension(s.app, ".jar") {
		return nil
	} else if s.fromFlags[mainClassKey] != "" {
		return errors.New("--class is only for an application that is a .jar")
	}
	for _, key := range []string{jarsKey, packagesKey} {
		for _, name := range conf.SplitList(s.fromFlags[key]) {
			if !isDriver(name) && !(s.servesJVM && key == jarsKey) {
				return fmt.Errorf("%s: %s is only for an application that is a .jar. For others Iskra passes over only the JDBC drivers of PostgreSQL, MySQL, MariaDB and SQLite", path.Base(name), flagOf(key))
			}
		}
	}
	return nil
}

// addPackages adds the jars of spark.jars.packages to spark.jars.
func addPackages(c *conf.Conf, stderr io.Writer) error {
	r := c.Reader()
	project, err := projectOf(r, stderr)
	if err != nil || len(project.Dependencies) == 0 {
		return err
	}
	packages, err := project.resolve()
	if err != nil {
		return fmt.Errorf("--packages or %s: %w", packagesKey, err)
	}
	c.Set(jarsKey, strings.Join(append(conf.SplitList(r.String(jarsKey, "")), packages...), ","))
	return nil
}

// A mavenProject is a pom.xml that only has dependencies.
type mavenProject struct {
	XMLName xml.Name `xml:"project"`
	Model   string   `xml:"modelVersion"`
	mavenArtifact
	Repositories []mavenRepository `xml:"repositories>repository"`
	Dependencies []mavenDependency `xml:"dependencies>dependency"`
}

type mavenArtifact struct {
	Group   string `xml:"groupId"`
	Name    string `xml:"artifactId"`
	Version string `xml:"version,omitempty"`
}

type mavenDependency struct {
	mavenArtifact
	Exclusions []mavenArtifact `xml:"exclusions>exclusion"`
}

type mavenRepository struct {
	ID  string `xml:"id"`
	URL string `xml:"url"`
}

// projectOf leaves out Spark's own packages, such as that for Kafka: they extend an engine that does not run.
func projectOf(r *conf.Reader, stderr io.Writer) (*mavenProject, error) {
	const spark = "org.apache.spark"
	p := &mavenProject{Model: "4.0.0", mavenArtifact: mavenArtifact{"iskra", "packages", "1"}}
	excluded := []mavenArtifact{{Group: spark, Name: "*"}, {Group: "org.scala-lang", Name: "scala-library"}}
	for _, entry := range conf.SplitList(r.String(excludesKey, "")) {
		parts := strings.Split(entry, ":")
		if len(parts) != 2 {
			return nil, fmt.Errorf("--exclude-packages: %q is not GROUP:NAME", entry)
		}
		excluded = append(excluded, mavenArtifact{Group: parts[0], Name: parts[1]})
	}
	for i, url := range conf.SplitList(r.String(repositoriesKey, "")) {
		p.Repositories = append(p.Repositories, mavenRepository{fmt.Sprint("repository-", i+1), url})
	}
	for _, entry := range conf.SplitList(r.String(packagesKey, "")) {
		switch parts := strings.Split(entry, ":"); {
		case len(parts) != 3:
			return nil, fmt.Errorf("--packages: %q is not GROUP:NAME:VERSION", entry)
		case parts[0] == spark:
			fmt.Fprintf(stderr, "iskra submit: ignoring the package %s, since Iskra has its own sources and formats\n", entry)
		default:
			p.Dependencies = append(p.Dependencies, mavenDependency{mavenArtifact{parts[0], parts[1], parts[2]}, excluded})
		}
	}
	return p, nil
}

// resolve has Maven fetch the dependencies, with the user's own settings.
func (p *mavenProject) resolve() ([]string, error) {
	maven, err := exec.LookPath("mvn")
	if err != nil {
		return nil, fmt.Errorf("%w; install Maven, or give the files with --jars", err)
	}
	dir, err := os.MkdirTemp("", "iskra-packages-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	pom, _ := xml.Marshal(p) // it has only strings
	if err := os.WriteFile(filepath.Join(dir, "pom.xml"), pom, 0o600); err != nil {
		return nil, err
	}
	cmd := exec.Command(maven, "--batch-mode", "--quiet", "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath", "-Dmdep.outputFile=jars", "-DincludeScope=runtime")
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("mvn: %w\n%s", err, bytes.TrimSpace(output))
	}
	jars, err := os.ReadFile(filepath.Join(dir, "jars"))
	return filepath.SplitList(strings.TrimSpace(string(jars))), err
}
