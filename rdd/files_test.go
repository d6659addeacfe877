package rdd_test

import (
	"bytes"
	"compress/gzip"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/iskra-engine/iskra/rdd"
)

func folderWith(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		succeeds(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func gzipped(t *testing.T, text string) string {
	var data bytes.Buffer
	w := gzip.NewWriter(&data)
	got(w.Write([]byte(text))).must(t)
	succeeds(t, w.Close())
	return data.String()
}

func namesIn(t *testing.T, dir string) []string {
	return mapped(got(os.ReadDir(dir)).must(t), fs.DirEntry.Name)
}

func TestReadingFiles(t *testing.T) {
	sc, ctx := start(t)
	packed := gzipped(t, "d\ne\n")
	dir := folderWith(t, map[string]string{"1.txt": "a\r\nb", "2.txt": "c;\n", "3.gz": packed, "_SUCCESS": "hidden", ".crc": "hidden"})
	got(sc.TextFile(dir, rdd.MinPartitions(9)).Collect(ctx)).is(t, []string{"a", "b", "c;", "d", "e"})
	got(sc.TextFile(dir+"/*.txt").Collect(ctx)).is(t, []string{"a", "b", "c;"})
	got(sc.TextFile(dir+"/1.txt,"+dir+"/3.gz").Collect(ctx)).is(t, []string{"a", "b", "d", "e"})
	got(sc.TextFile(dir+"/2.txt", rdd.Delimiter(";")).Collect(ctx)).is(t, []string{"c", "\n"})
	got(sc.TextFile(folderWith(t, map[string]string{"a": "caf\xe9"}), rdd.Encoding("windows-1252")).Collect(ctx)).is(t, []string{"café"})
	got(sc.WholeTextFiles(dir).CollectAsMap(ctx)).is(t, map[string]string{dir + "/1.txt": "a\r\nb", dir + "/2.txt": "c;\n", dir + "/3.gz": "d\ne\n"})
	got(sc.BinaryFiles(dir+"/3.gz").CollectAsMap(ctx)).is(t, map[string][]byte{dir + "/3.gz": []byte(packed)})
	got(sc.TextFile(t.TempDir()).Count(ctx)).is(t, 0)
	got(sc.TextFile(folderWith(t, map[string]string{"cut.gz": packed[:len(packed)-5]})).Count(ctx)).fails(t, "cut.gz")
}

func TestAMissingFileMayAppearLater(t *testing.T) {
	sc, ctx := start(t)
	path := filepath.Join(t.TempDir(), "late.txt")
	r := sc.TextFile(path)
	_, err := r.Count(ctx)
	fails(t, err, line(-2), path)
	failsWith(t, err, fs.ErrNotExist)
	succeeds(t, os.WriteFile(path, []byte("here\n"), 0o600))
	got(r.Count(ctx)).is(t, 1)
}

func TestSaveModes(t *testing.T) {
	sc, ctx := start(t, rdd.Master("local[2,3]"))
	out := filepath.Join(t.TempDir(), "out")
	saved := func() ints { return sc.TextFile(out).TryMap(atoi).SortBy(same) }
	succeeds(t, numbers(sc, 20, 2).TryMap(flaky).SaveAsTextFile(ctx, out))
	equal(t, namesIn(t, out), []string{"_SUCCESS", "part-00000", "part-00001"})

	failsWith(t, numbers(sc, 1, 1).SaveAsTextFile(ctx, out), fs.ErrExist)
	for _, mode := range []rdd.SaveOption{rdd.Overwrite(), rdd.Append()} {
		failsWith(t, numbers(sc, 100, 4).Map(explode).SaveAsTextFile(ctx, out, mode), errBoom)
	}
	got(saved().Collect(ctx)).is(t, upTo(20))

	succeeds(t, saved().Map(increment).SaveAsTextFile(ctx, out, rdd.Overwrite()))
	succeeds(t, numbers(sc, 1, 1).SaveAsTextFile(ctx, out, rdd.Append()))
	got(saved().Collect(ctx)).is(t, upTo(21))
}

func TestAFailedSaveLeavesNothing(t *testing.T) {
	sc, ctx := start(t)
	dir := t.TempDir()
	failsWith(t, numbers(sc, 100, 4).Map(explode).SaveAsTextFile(ctx, dir+"/out"), errBoom)
	succeeds(t, sc.Stop())
	equal(t, namesIn(t, dir), nil)
}

func TestCompressedSavesReadBack(t *testing.T) {
	sc, ctx := start(t)
	for name, extension := range map[string]string{"gzip": ".gz", "zstd": ".zst", "bzip2": ".bz2", "deflate": ".deflate", "snappy": ".snappy", "lz4": ".lz4"} {
		text, objects := filepath.Join(t.TempDir(), "text"), filepath.Join(t.TempDir(), "objects")
		r := numbers(sc, 1, 2) // one partition is empty
		succeeds(t, r.KeyBy(increment).SaveAsTextFile(ctx, text, rdd.Compression(name)))
		equal(t, namesIn(t, text)[1], "part-00000"+extension)
		got(sc.TextFile(text).Collect(ctx)).is(t, []string{"(1,0)"})
		succeeds(t, r.SaveAsObjectFile(ctx, objects, rdd.Compression(name)))
		got(sc.ObjectFile[int](objects).Collect(ctx)).is(t, []int{0})
	}
}

// goldenObjects holds goldenRows in format version 1, which every release must read.
const goldenObjects = "testdata/objects-v1"

type reading struct {
	Station string
	Levels  []float64
	Tags    map[string]int
	note    *string
}

var goldenRows = []reading{{Station: "żółć\x00", Levels: []float64{-1.5, 1e300}, Tags: map[string]int{"a": -1}}, {}}

func TestObjectFilesOfVersion1(t *testing.T) {
	sc, ctx := start(t)
	got(sc.ObjectFile[reading](goldenObjects).Collect(ctx)).is(t, goldenRows)
	got(sc.ObjectFile[int](goldenObjects).Collect(ctx)).fails(t, goldenObjects, "Station", "int")
}

func TestObjectFilesKeepPartitionsAndUnexportedFields(t *testing.T) {
	sc, ctx := start(t)
	out := filepath.Join(t.TempDir(), "out")
	succeeds(t, sc.Parallelize([]reading{{note: new("kept")}}, 3).SaveAsObjectFile(ctx, out))
	got(sc.ObjectFile[reading](out).NumPartitions(ctx)).is(t, 3)
	equal(t, *got(sc.ObjectFile[reading](out).First(ctx)).must(t).note, "kept")
}

func TestDamagedObjectFilesAreRefused(t *testing.T) {
	sc, ctx := start(t)
	whole := got(os.ReadFile(goldenObjects)).must(t)
	path := filepath.Join(t.TempDir(), "damaged")
	refused := func(t *testing.T, data []byte, texts ...string) {
		t.Helper()
		succeeds(t, os.WriteFile(path, data, 0o600))
		got(sc.ObjectFile[reading](path).Count(ctx)).fails(t, append(texts, path)...)
	}
	refused(t, []byte("just some lines of text\n"), "not an Iskra object file")
	refused(t, slices.Concat(whole[:8], []byte{2}, whole[9:]), "version 2")
	for at := range whole {
		refused(t, whole[:at], "ends too soon")
		refused(t, slices.Concat(whole[:at], []byte{whole[at] ^ 0x10}, whole[at+1:]))
	}
	// Reading only the first would lose rows in silence.
	t.Run("two files joined", func(t *testing.T) { refused(t, slices.Concat(whole, whole)) })
}
