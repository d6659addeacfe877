package main

import (
	"bufio"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
)

const (
	// With these, 256 MB holds about 680,000 distinct words.
	vocabularySize = 690_000
	zipfExponent   = 1.05

	wordsPerLine = 12
)

// zipfWordsFile returns a text file of at most size bytes, making it if need be.
func zipfWordsFile(dir string, size int64) (string, error) {
	path := filepath.Join(dir, fmt.Sprintf("words-%d.txt", size))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	log.Printf("writing %s", path)
	file, err := os.Create(path + ".partial")
	if err != nil {
		return "", err
	}
	random := rand.New(rand.NewPCG(1, 2))
	vocabulary := makeVocabulary(random)
	ranks := rand.NewZipf(random, zipfExponent, 1, vocabularySize-1)

	out := bufio.NewWriterSize(file, 1<<20)
	var line []byte
	for {
		line = line[:0]
		for range wordsPerLine {
			line = append(append(line, vocabulary[ranks.Uint64()]...), ' ')
		}
		line[len(line)-1] = '\n'
		if size -= int64(len(line)); size < 0 {
			break
		}
		out.Write(line)
	}
	if err := errors.Join(out.Flush(), file.Close()); err != nil {
		return "", err
	}
	return path, os.Rename(file.Name(), path)
}

// makeVocabulary returns distinct words of two to ten letters.
func makeVocabulary(random *rand.Rand) (words []string) {
	seen := map[string]bool{}
	for len(words) < vocabularySize {
		letters := make([]byte, 2+random.IntN(9))
		for i := range letters {
			letters[i] = 'a' + byte(random.IntN(26))
		}
		if word := string(letters); !seen[word] {
			seen[word] = true
			words = append(words, word)
		}
	}
	return words
}
