package cli

import (
	"cmp"
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/iskra-engine/iskra/internal/appbuild"
	"github.com/iskra-engine/iskra/internal/cluster"
	"github.com/iskra-engine/iskra/internal/cluster/protocol"
	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/conf/spelling"
)

const (
	driverCoresKey  = "spark.driver.cores"
	driverMemoryKey = "spark.driver.memory"
	superviseKey    = "spark.driver.supervise"
	poolsKey        = "spark.scheduler.allocation.file"

	defaultDriverMemory = 1 << 30
	leastDriverMemory   = 32 << 20
)

// A deployment is an application in cluster mode, on its way to being a [cluster.Driver].
type deployment struct {
	cluster.Driver
	to    managedCluster
	nodes []cluster.Node // none if the manager does not say
	wait  bool
}

func newDeployment(ctx context.Context, properties *conf.Conf) (_ *deployment, err error) {
	r := properties.Reader()
	d := &deployment{Driver: cluster.Driver{
		User: conf.User(), Properties: properties.All(),
		Cores: r.Int(driverCoresKey, 1), Memory: r.Bytes(driverMemoryKey, defaultDriverMemory, 1<<20), Supervise: r.Bool(superviseKey, false),
	}}
	switch {
	case r.Err() != nil:
		return nil, r.Err()
	case d.Cores < 1:
		return nil, fmt.Errorf("--driver-cores (%s) is %d: want at least 1", driverCoresKey, d.Cores)
	case d.Memory < leastDriverMemory:
		return nil, fmt.Errorf("--driver-memory (%s) must be at least %s", driverMemoryKey, conf.FormatBytes(leastDriverMemory))
	case r.String(remoteKey, "") != "":
		return nil, errors.New("give --deploy-mode cluster or --remote, not both")
	}
	if d.to, err = managerOf(properties, "--deploy-mode cluster"); err != nil {
		return nil, err
	}
	d.wait = r.Bool(d.to.WaitKey, d.to.Waits)
	if lister, ok := d.to.drivers.(cluster.NodeLister); ok {
		d.nodes, err = lister.Nodes(ctx)
	}
	d.Program.Platform = d.choosePlatform()
	return d, cmp.Or(r.Err(), err)
}

// deploy has the cluster run a program's driver.
func (s *submission) deploy(cmd *cobra.Command, properties *conf.Conf) error {
	ctx, stop := untilSignalled()
	defer stop()
	d, err := newDeployment(ctx, properties)
	if err == nil {
		err = d.pack(s, cmd.ErrOrStderr())
	}
	if err != nil {
		return err
	}
	return d.run(ctx, cmd)
}

// run prints the driver's ID, and waits for its end if the properties say to.
func (d *deployment) run(ctx context.Context, cmd *cobra.Command) error {
	status, err := d.submit(ctx, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	if fmt.Fprintln(cmd.OutOrStdout(), status.ID); !d.wait {
		return nil
	}
	return d.to.follow(ctx, status, cmd.ErrOrStderr())
}

func (d *deployment) submit(ctx context.Context, stderr io.Writer) (protocol.DriverStatus, error) {
	spelling.Report(slog.Default(), d.Properties) // the driver does too, but its log is far away
	status, err := d.to.drivers.Submit(ctx, d.Driver)
	if err == nil {
		noteSetback(stderr, status)
	}
	return status, err
}

func (d *deployment) pack(s *submission, stderr io.Writer) (err error) {
	if _, forThisRun := s.fromConf[driverPythonKey]; !forThisRun {
		delete(d.Properties, driverPythonKey)
	}
	if s.language() != nil {
		err = d.packCommand(filepath.Base(s.app), slices.Concat([]string{"submit", d.ship(s.app)}, s.args))
	} else {
		err = d.packGo(s, stderr)
	}
	if err == nil && s.verbose {
		describe(stderr, cmp.Or(d.Program.Installed, filepath.Base(cmp.Or(d.Program.Here, "iskra")))+" for "+d.Program.Platform, d.Properties)
	}
	return err
}

// choosePlatform prefers this machine's, and else takes the one with the most cores.
func (d *deployment) choosePlatform() string {
	cores := map[string]int{}
	for _, n := range d.nodes {
		cores[n.Platform] += n.Cores
	}
	switch {
	case len(cores) == 0 && !d.to.SharesSecret:
		return "linux/" + runtime.GOARCH
	case len(cores) == 0 || cores[protocol.Platform] > 0:
		return protocol.Platform
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(cores)), func(x, y string) int { return cores[x] - cores[y] })
}

// packCommand makes the driver a command of this binary, which [deployedCommand] then runs.
func (d *deployment) packCommand(name string, args []string) (err error) {
	d.Program.Iskra, d.Args = true, append([]string{deployedName, release()}, args...)
	if d.Program.Platform == protocol.Platform {
		d.Program.Here, err = os.Executable()
	}
	return cmp.Or(err, d.finish(name))
}

func (d *deployment) packGo(s *submission, stderr io.Writer) (err error) {
	p := &d.Program
	d.Args = s.args
	if path, ok := installedPath(s.app); ok {
		p.Installed = path
		return d.finish(filepath.Base(path))
	}
	options := appbuild.Options{Stderr: stderr}
	goos, goarch, _ := strings.Cut(p.Platform, "/")
	if p.Platform != protocol.Platform {
		options.GOOS, options.GOARCH = goos, goarch
	}
	if p.Here, err = binaryOf(s.app, options); err != nil {
		return err
	}
	p.Platform = cmp.Or(platformOf(p.Here), p.Platform)
	if len(d.nodes) > 0 && !slices.ContainsFunc(d.nodes, d.suits) {
		return fmt.Errorf("%s is built for %s, which no worker is: submit its source, or use iskra build --os %s --arch %s", s.app, p.Platform, goos, goarch)
	}
	return d.finish(filepath.Base(p.Here))
}

func (d *deployment) suits(n cluster.Node) bool { return n.Platform == d.Program.Platform }

// platformOf returns "" for what Go did not build, such as a script.
func platformOf(binary string) string {
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return ""
	}
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	return settings["GOOS"] + "/" + settings["GOARCH"]
}

// finish comes once the program is chosen. The name is the application's unless it has another.
func (d *deployment) finish(name string) error {
	d.Name = cmp.Or(d.Properties["spark.app.name"], name)
	d.sizeMemory()
	d.leaveThisMachine()
	files := protocol.FileSet{}
	defer files.Close()
	if _, err := files.AddAll(d.Files); err != nil {
		return fmt.Errorf("sending files to the driver: %w", err)
	}
	named := map[string]bool{}
	d.Files = slices.DeleteFunc(d.Files, func(path string) (again bool) {
		again, named[filepath.Base(path)] = named[filepath.Base(path)], true
		return again
	})
	return nil
}

// sizeMemory keeps the default from taking all of a small worker, and makes the
// driver keep to what is reserved for it.
func (d *deployment) sizeMemory() {
	if _, chosen := d.Properties[driverMemoryKey]; chosen {
		return
	}
	var largest int64
	for _, n := range d.nodes {
		if d.suits(n) {
			largest = max(largest, n.Memory)
		}
	}
	if largest > 0 {
		d.Memory = min(d.Memory, max(largest/2, leastDriverMemory))
	}
	d.Properties[driverMemoryKey] = conf.FormatBytes(d.Memory)
}

// leaveThisMachine drops the properties that describe it, and sends along the
// files that others name.
func (d *deployment) leaveThisMachine() {
	properties := d.Properties
	delete(properties, "spark.driver.host")
	delete(properties, "spark.driver.bindAddress")
	for _, key := range fileKeys {
		var names []string
		for _, entry := range conf.SplitList(properties[key]) {
			path, alias := splitAlias(entry, key == archivesKey)
			names = append(names, d.ship(path)+alias)
		}
		if names != nil {
			properties[key] = strings.Join(names, ",")
		}
	}
	// A pools file that is not here may be on the workers.
	pools := strings.TrimPrefix(strings.TrimPrefix(properties[poolsKey], "file:"), "//")
	if pools == "" && conf.Dir() != "" {
		pools = filepath.Join(conf.Dir(), "fairscheduler.xml")
	}
	if _, err := os.Stat(pools); err == nil {
		properties[poolsKey] = d.ship(pools)
	}
	for _, name := range cluster.ConfFiles {
		path := filepath.Join(conf.Dir(), name)
		given := slices.ContainsFunc(d.Files, func(other string) bool { return filepath.Base(other) == name })
		if _, err := os.Stat(path); err == nil && conf.Dir() != "" && !given && !d.to.SharesSecret {
			d.ship(path)
		}
	}
}

// ship returns the path by which the driver finds a file.
func (d *deployment) ship(path string) string {
	if there, ok := installedPath(path); ok {
		return there
	}
	d.Files = append(d.Files, path)
	return "./" + filepath.Base(path)
}
