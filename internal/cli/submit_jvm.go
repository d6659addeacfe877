package cli

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/driver"
	"github.com/iskra-engine/iskra/internal/event"
	"github.com/iskra-engine/iskra/internal/jvmbridge"
	"github.com/iskra-engine/iskra/internal/pyworker"
	"github.com/iskra-engine/iskra/java"
)

const mainClassKey = "spark.iskra.java.mainClass"

// runJVM makes this process the JVM of java/iskra/launcher, which starts the engine when the
// application asks for a session. So signals and the exit status are Java's own.
func (s *submission) runJVM(properties *conf.Conf, stderr io.Writer) error {
	properties, remote, err := s.chooseServer(properties)
	if err != nil {
		return err
	}
	r := properties.Reader()
	app, err := filepath.Abs(s.app)
	if err != nil {
		return err
	}
	class, err := mainClassOf(app, r.String(mainClassKey, ""))
	if err != nil {
		return err
	}
	if remote != "" && r.String("spark.files", "") != "" {
		return errors.New("--files does not reach a Connect server")
	}
	in, err := java.Find(r.String(java.JarsKey, ""), r.String("spark.pyspark.python", ""), nil)
	if err != nil {
		return err
	}
	options, err := pyworker.JavaOptions(properties, "driver")
	if err != nil {
		return err
	}
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	if path := r.String("spark.driver.extraLibraryPath", ""); path != "" {
		options = append([]string{"-Djava.library.path=" + path}, options...)
	}
	classPath := strings.Trim(r.String("spark.driver.extraClassPath", "")+":"+conf.Dir(), ":") // the latter for log4j2.properties
	args, err := in.Args(java.Launcher, options, classPath)
	if err != nil {
		return err
	}
	for key, value := range map[string]string{
		mainClassKey: class, java.JarsKey: in.Jars, jarsKey: strings.Join(append([]string{app}, conf.SplitList(r.String(jarsKey, ""))...), ","),
		"spark.app.name": cmp.Or(r.String("spark.app.name", ""), class), remoteKey: remote,
	} {
		properties.Set(key, value)
	}
	if s.verbose {
		describe(stderr, in.Java, properties.All())
	}
	return become(properties, in.Java, append(append(args, binary), s.args...))
}

// mainClassOf checks a jar, and returns the class that was given or else the one in its manifest.
func mainClassOf(path, given string) (string, error) {
	if strings.Contains(path, ",") {
		return "", fmt.Errorf("%s: the path of a jar cannot have a comma", path)
	}
	jar, err := zip.OpenReader(path)
	if errors.Is(err, zip.ErrFormat) {
		return "", fmt.Errorf("%s is not a jar", path)
	} else if err != nil {
		return "", err
	}
	defer jar.Close()
	if given != "" {
		return given, nil
	}
	manifest, _ := fs.ReadFile(jar, "META-INF/MANIFEST.MF") // a jar need not have one
	unfolded := strings.NewReplacer("\r\n ", "", "\n ", "").Replace(string(manifest))
	for line := range strings.Lines(unfolded) {
		if name, class, _ := strings.Cut(line, ":"); strings.EqualFold(name, "Main-Class") {
			return strings.TrimSpace(class), nil
		}
	}
	return "", fmt.Errorf("%s has no Main-Class in its manifest; name the class with --class", path)
}

// jvmDriverCommand is the driver of a Java or Scala application, which starts it as a child.
func jvmDriverCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "jvm-driver SOCKET",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			// What a terminal sends is for the JVM, whose shutdown hooks may still need the driver.
			signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGHUP, syscall.SIGPIPE)
			ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
			defer stop()
			jvm, err := net.Dial("unix", args[0])
			if err != nil {
				return fmt.Errorf("this command is for applications that iskra submit runs: %w", err)
			}
			defer jvm.Close()
			return jvmbridge.Serve(ctx, jvm, func(c *conf.Conf, listeners ...event.Listener) (*driver.Driver, error) {
				if err := checkSupported(c); err != nil {
					return nil, err
				}
				return startDriver(c, listeners...)
			})
		},
	}
}
