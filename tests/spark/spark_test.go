package spark

import (
	"encoding/json/v2"
	"maps"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/iskra-engine/iskra/rdd"
)

const recordingFile = "testdata/recording.json"

// answers holds, by the name of each case, a value with the JSON that Spark's has.
type answers map[string]any

func TestAnswersAreSparks(t *testing.T) {
	var recording map[string]answers
	if err := json.Unmarshal(must(os.ReadFile(recordingFile)), &recording); err != nil {
		t.Fatal(err)
	}
	sc := start(t)
	for section, got := range map[string]answers{
		"rows":                     rowCases(t, sc),
		"pairs":                    pairCases(sc),
		"partitions":               partitionCases(sc),
		"counts":                   partitionCounts(sc),
		"counts at parallelism 40": partitionCounts(start(t, rdd.Set("spark.default.parallelism", "40"))),
	} {
		t.Run(section, func(t *testing.T) { compare(t, got, recording[section]) })
	}
}

func compare(t *testing.T, got, want answers) {
	names := slices.Sorted(maps.Keys(want))
	if ours := slices.Sorted(maps.Keys(got)); !slices.Equal(ours, names) {
		t.Fatalf("the cases are\n%q, but the recording has\n%q", ours, names)
	}
	for _, name := range names {
		text := must(json.Marshal(got[name]))
		var answer any
		if err := json.Unmarshal(text, &answer); err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(answer, want[name]) {
			t.Errorf("%s: Iskra gives %s, and Spark %s", name, text, must(json.Marshal(want[name])))
		}
	}
}

func start(t *testing.T, settings ...rdd.Setting) *rdd.Context {
	sc := must(rdd.New(append(settings, rdd.Master("local[4]"))...))
	t.Cleanup(func() { check(sc.Stop()) })
	return sc
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
