package main

import (
	"bufio"
	"os"
	"strings"

	"github.com/iskra-engine/iskra/bench/data"
	"github.com/iskra-engine/iskra/bench/trial"
)

// wordCount uses one thread.
func wordCount(o trial.Options) error {
	return trial.Repeat(o, func() (trial.Digest, error) {
		file, err := os.Open(o.Input)
		if err != nil {
			return trial.Digest{}, err
		}
		defer file.Close()

		counts := map[string]int64{}
		lines := bufio.NewScanner(file)
		for lines.Scan() {
			for word := range strings.FieldsSeq(lines.Text()) {
				counts[word]++
			}
		}

		var words, hash int64
		for word, count := range counts {
			words += count
			hash += count * data.HashWord(word)
		}
		return trial.Digest{Exact: []int64{int64(len(counts)), words, hash}}, lines.Err()
	}, nil)
}
