package bzip2

import (
	"bytes"
	standard "compress/bzip2"
	"io"
	"math/rand/v2"
	"os"
	"testing"

	writer "github.com/dsnet/compress/bzip2"
)

func compress(t testing.TB, data []byte) []byte {
	var out bytes.Buffer
	w, _ := writer.NewWriter(&out, &writer.WriterConfig{Level: 1})
	w.Write(data)
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// runs returns random bytes from a random alphabet, in runs of random length.
func runs(seed uint64, size int) (data []byte) {
	random := rand.New(rand.NewPCG(seed, 0))
	alphabet, longest := 1+random.IntN(256), 1<<random.IntN(10)
	for len(data) < size {
		data = appendRun(data, byte(random.IntN(alphabet)), 1+random.IntN(longest))
	}
	return data
}

func TestReadsAnotherEncoder(t *testing.T) {
	for seed := range uint64(38) {
		want := runs(seed, 1<<(seed%19))
		if got, err := io.ReadAll(NewReader(bytes.NewReader(compress(t, want)))); err != nil || !bytes.Equal(got, want) {
			t.Errorf("seed %d: got %d bytes, %v; want %d", seed, len(got), err, len(want))
		}
	}
}

func TestNoFlippedBitChangesTheData(t *testing.T) {
	want := []byte("a made-up line, and aaaaaaaa run\n")
	packed := compress(t, want)
	for bit := range 8 * len(packed) {
		damaged := bytes.Clone(packed)
		damaged[bit/8] ^= 1 << (bit % 8)
		if got, err := io.ReadAll(NewReader(bytes.NewReader(damaged))); err == nil && !bytes.Equal(got, want) {
			t.Errorf("bit %d: got %q", bit, got)
		}
	}
}

// FuzzReader compares with the standard library wherever both accept the input.
func FuzzReader(f *testing.F) {
	randomised, err := os.ReadFile("../testdata/spark.bz2")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(randomised)
	f.Add(compress(f, nil))
	f.Add(compress(f, runs(1, 300)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, err := io.ReadAll(NewReader(bytes.NewReader(data))); err == nil {
			if want, err := io.ReadAll(standard.NewReader(bytes.NewReader(data))); err == nil && !bytes.Equal(got, want) {
				t.Errorf("got %d bytes, want %d", len(got), len(want))
			}
		}
		if got, err := io.ReadAll(NewReader(bytes.NewReader(compress(t, data)))); err != nil || !bytes.Equal(got, data) {
			t.Errorf("round trip gave %q, %v", got, err)
		}
	})
}
