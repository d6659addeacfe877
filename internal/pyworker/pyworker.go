// Package pyworker runs Python functions for tasks, and those of Java and Scala.
//
// A daemon for each interpreter imports PySpark once and forks workers. A worker
// belongs to one [Environment], runs one [Call] at a time, and returns to the pool
// only after a call that ended cleanly. They talk over inherited sockets, so
// nothing listens, and the closing of those sockets ends them: however this
// process dies, no Python process and no file of theirs outlives it.
//
// An environment with a [JVM] has one for its daemon, whose workers are threads: see jvm.go.
//
// Frames are opaque here, and whatever depends on PySpark's version is in
// python/iskra/worker*.py. Start reading at [Run], then wire.go and pool.go.
package pyworker

import (
	"cmp"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/job"
)

// Accumulators is the [job.Update.Accumulator] of every update from Python,
// whose data is the pickled pair of PySpark's own id and the value. Negative ids are SQL's.
const Accumulators int64 = math.MaxInt64

// An Environment is what a worker is made from. It travels in tasks.
type Environment struct {
	Python    string            // a command, a path, or a path within one of the archives
	OnDriver  string            // the interpreter for the driver's own calls, if that is another
	Version   string            // such as "3.11", which Python must be; empty for any
	Variables map[string]string // added to the executor's
	Files     []File            // of two with one name, the later counts
	JVM       *JVM              // if set, workers run in it, and Python only finds its jars

	Session  string // workers are never shared between two
	CPUs     int    // of each task; zero means one
	NoReuse  bool   // a worker ends after one call
	LocalDir string // for files and spills, unless the executor has SPARK_LOCAL_DIRS
}

// A File is one that workers find through SparkFiles.
type File struct {
	Name string // a relative path; an archive's may end in #alias
	Kind FileKind
	Data job.SharedID // from Share
}

// FileKind says what is done with a file.
type FileKind uint8

const (
	Plain   FileKind = iota
	Include          // can be imported: a .py file, or a zip file under any name
	Archive          // is unpacked into a folder
	Jar              // is on a JVM's class path
	Class            // likewise, and is named by its path within that
)

// A Call is a Python function to run on partitions. It travels in tasks.
type Call struct {
	Environment
	Entry      string // "module:function"; python/iskra/worker.py gives its signature. A JVM has only one.
	Arguments  [][]byte
	Properties map[string]string // for TaskContext.getLocalProperty

	// Preload names slow modules that the call needs, such as pandas. The daemon
	// imports them, once for all workers, so they must not be the user's.
	Preload []string

	// OnlyWithInput spares a partition that has none its worker, and so its call.
	OnlyWithInput bool
}

// An Exception is one that Python code raised.
type Exception struct{ Traceback string }

func (e *Exception) Error() string { return e.Traceback }

// Configured returns the environment that an application's properties ask for.
func Configured(c *conf.Conf) (Environment, error) {
	r := c.Reader()
	e := Environment{
		Python:    cmp.Or(r.String("spark.pyspark.python", ""), os.Getenv("PYSPARK_PYTHON"), defaultPython),
		Variables: map[string]string{},
		CPUs:      r.Int("spark.task.cpus", 1),
		NoReuse:   !r.Bool("spark.python.worker.reuse", true),
		LocalDir:  r.String("spark.local.dir", ""),
	}
	for key, value := range c.All() {
		if name, ok := strings.CutPrefix(key, "spark.executorEnv."); ok {
			e.Variables[name] = value
		}
	}
	return e, r.Err()
}

const defaultPython = "python3"

// files leaves out the code that is for another language.
func (e *Environment) files() []File {
	return slices.DeleteFunc(slices.Clone(e.Files), func(f File) bool { return e.JVM == nil && (f.Kind == Jar || f.Kind == Class) })
}

// variables returns what a daemon's environment adds to this process's.
func (e *Environment) variables() map[string]string {
	if e.JVM != nil {
		return e.Variables
	}
	variables := map[string]string{
		"PYTHONHASHSEED":       "0", // or workers would send one string to different partitions
		"OMP_NUM_THREADS":      strconv.Itoa(max(e.CPUs, 1)),
		"SPARK_PYTHON_RUNTIME": "PYTHON_WORKER",
	}
	maps.Copy(variables, e.Variables)
	return variables
}
