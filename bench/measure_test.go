package main

import (
	"testing"

	"github.com/iskra-engine/iskra/bench/trial"
)

func TestAnswersMustAgree(t *testing.T) {
	answer := func(exact int64, approximate ...float64) trial.Trial {
		return trial.Trial{Digest: trial.Digest{Exact: []int64{exact}, Approximate: approximate}}
	}
	for name, test := range map[string]struct {
		last   trial.Trial
		agrees bool
	}{
		"rounding":        {answer(7, 1+1e-13), true},
		"another integer": {answer(8, 1), false},
		"another float":   {answer(7, 1.000001), false},
		"a missing float": {answer(7), false},
	} {
		iskra, spark := cell{"sort", "iskra"}, cell{"sort", "spark"}
		r := report{results: map[cell]result{
			iskra: {seconds: 1, trials: []trial.Trial{answer(7, 1)}},
			spark: {seconds: 2, trials: []trial.Trial{answer(7, 1), test.last}},
		}}
		err := checkAnswers(r.results, []cell{iskra, spark})
		if _, reported := r.speed(iskra, "spark"); (err == nil) != test.agrees || reported != test.agrees {
			t.Errorf("%s: the error is %v, and a ratio is reported: %t", name, err, reported)
		}
	}
}
