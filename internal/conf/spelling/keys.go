package spelling

import (
	"iter"
	"slices"
	"strings"
)

// ownKeys are those that Iskra reads and Spark lacks. A test looks for them in the source.
const ownKeys = `
spark.iskra.driver.leasePort
spark.iskra.files.lenient
spark.iskra.java.mainClass
spark.iskra.java.sparkJars
spark.iskra.kubernetes.lease
spark.iskra.kubernetes.startTimeout
spark.iskra.mesos.plainHTTP
spark.iskra.mesos.waitAppCompletion
spark.iskra.server.postgres.port
spark.iskra.sql.batchRows
spark.iskra.sql.buckets
spark.iskra.sql.catalog.dir
spark.iskra.sql.disabledRules
spark.iskra.streaming.stateMemory
spark.iskra.ui.retainedTasksInAll
spark.iskra.ui.showLink
spark.iskra.ui.tls.certificate
spark.iskra.ui.tls.key
spark.iskra.yarn.driverPort
`

// families start keys whose remainder is a user's or another project's to choose.
var families = []string{
	"spark.blacklist.", "spark.driver.resource.", "spark.executor.resource.", "spark.executorEnv.", "spark.hadoop.",
	"spark.hive.", "spark.kubernetes.", "spark.mesos.", "spark.metrics.conf.", "spark.sql.catalog.", "spark.ssl.",
	"spark.task.resource.", "spark.worker.resource.", "spark.yarn.",
}

// The keys of Ivy, Java's serialisers, memory beside the heap and generated code.
var (
	jvmPrefixes = []string{"spark.jars.ivy", "spark.kryo", "spark.memory.offHeap.", "spark.sql.codegen.", "spark.unsafe.", "spark.yarn.archive", "spark.yarn.jar"}
	jvmSuffixes = []string{
		".userClassPathFirst", ".periodicGC.interval", "spark.serializer", "spark.closure.serializer", "spark.extraListeners", "spark.plugins",
	}
)

func onlyForJVM(key string) bool {
	return startsWithAny(key, jvmPrefixes...) ||
		slices.ContainsFunc(jvmSuffixes, func(suffix string) bool { return strings.HasSuffix(key, suffix) }) && IsKnown(key)
}

// sizesContainers reports whether a key is of no use unless a cluster manager runs the application in containers.
func sizesContainers(key string) bool {
	return strings.Contains(strings.ToLower(key), "memoryoverhead") && IsKnown(key)
}

func startsWithAny(key string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

func isSQL(key string) bool { return startsWithAny(key, "spark.sql.", "spark.connect.") }

// IsKnown reports whether a key is Spark's or Iskra's. It searches the text itself, so that the usual start builds no table.
func IsKnown(key string) bool {
	line := "\n" + key + "\n"
	if strings.Contains(sparkKeys, line) || strings.Contains(ownKeys, line) || startsWithAny(key, families...) {
		return true
	}
	if SQLKeys != nil {
		for known := range SQLKeys() {
			if known == key {
				return true
			}
		}
	}
	return false
}

func knownKeys() iter.Seq[string] {
	keys := strings.Fields(ownKeys + sparkKeys)
	if SQLKeys != nil {
		keys = slices.AppendSeq(keys, SQLKeys())
	}
	return slices.Values(keys)
}
