// Package spelling tells users of properties that will not do what they meant.
//
// Spark accepts any key, and programs keep their own settings among its
// properties. So an unknown key is reported only if it is very like a known one.
// Every key of Spark's is known, whether or not Iskra acts on it. Start with
// [Report].
package spelling

import (
	"cmp"
	"iter"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
)

// SQLKeys is set by the SQL engine as it is initialised. A program without that
// reads no SQL properties, and they go unchecked.
var SQLKeys func() iter.Seq[string]

var reported sync.Map // of the lines logged so far

// Report logs a line for each misspelt key, and one that lists those which concern
// only a JVM. It says nothing twice in one process.
func Report(log *slog.Logger, properties map[string]string) {
	isNew := func(line string) bool {
		_, said := reported.LoadOrStore(line, true)
		return !said
	}
	master := cmp.Or(properties["spark.master"], "local")
	inContainers := !startsWithAny(master, "local", "spark://")
	var inert []string
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		if mistake := mistakeIn(key); mistake != "" && isNew(mistake) {
			log.Warn(mistake)
		} else if mistake == "" && (onlyForJVM(key) || sizesContainers(key) && !inContainers) && isNew(key) {
			inert = append(inert, key)
		}
	}
	if len(inert) > 0 {
		log.Info("the engine is not a JVM, so these properties have no effect: " + strings.Join(inert, ", "))
	}
}

// mistakeIn returns a sentence about a key that seems misspelt, or else "".
func mistakeIn(key string) string {
	if !strings.HasPrefix(key, "spark.") || IsKnown(key) || SQLKeys == nil && isSQL(key) {
		return ""
	}
	if meant := nearest(key, knownKeys()); meant != "" {
		return "there is no property " + key + "; did you mean " + meant + "?"
	}
	if strings.HasPrefix(key, "spark.iskra.") {
		return "there is no property " + key
	}
	return ""
}
