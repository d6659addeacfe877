package text

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-engine/iskra/internal/vfs"
)

const mb = 1 << 20

func TestSplitCountsAreSparks(t *testing.T) {
	for _, c := range []struct {
		sizes []int64
		want  map[int]int // by minPartitions, from Spark 4.3.0
	}{
		{[]int64{0}, map[int]int{1: 0, 2: 0}},
		{[]int64{1}, map[int]int{2: 1, 4: 1}},
		{[]int64{10}, map[int]int{0: 1, 1: 1, 2: 2, 3: 4, 4: 5, 7: 10, 20: 10}},
		{[]int64{1000}, map[int]int{2: 2, 3: 3, 7: 7}},
		{[]int64{1000, 10, 0}, map[int]int{1: 2, 2: 3, 5: 6}},
		{[]int64{35 * mb}, map[int]int{1: 1, 2: 2}},
		{[]int64{36 * mb}, map[int]int{1: 2}},
		{[]int64{100 * mb}, map[int]int{1: 4, 2: 4, 8: 8}},
		{[]int64{1024 * mb, 5}, map[int]int{2: 33}},
	} {
		dir := t.TempDir()
		for i, size := range c.sizes {
			must(t, os.Truncate(save(t, filepath.Join(dir, fmt.Sprint(i)), "").Path, size))
		}
		files, err := vfs.List(t.Context(), dir)
		must(t, err)
		for minPartitions, want := range c.want {
			splits, err := Splits(t.Context(), files, minPartitions, Options{})
			if err != nil || len(splits) != want {
				t.Errorf("sizes %v, at least %d: got %d, %v; want %d", c.sizes, minPartitions, len(splits), err, want)
			}
			for i, s := range splits {
				continued := i+1 < len(splits) && splits[i+1].Start == s.End
				if !continued && s.End != s.File.Size {
					t.Errorf("sizes %v, at least %d: nothing follows %d-%d", c.sizes, minPartitions, s.Start, s.End)
				}
			}
		}
	}
}

func TestWhichFilesAreCut(t *testing.T) {
	for _, c := range []struct {
		file, head, encoding string
		want                 int
	}{
		{"data.gz", "", "", 1},
		{"data", "\xff\xfe", "", 1},
		{"data", "", "UTF-16LE", 1},
		{"data", "", "ISO-2022-JP", 1},
		{"data", utf8BOM, "", 4},
		{"data", "", "KOI8-R", 4},
		{"data", "", "US-ASCII", 4},
		{"data", "", "GB18030", 4},
		{"data", "", "EUC-JP", 4},
	} {
		f := save(t, filepath.Join(t.TempDir(), c.file), c.head+strings.Repeat("a\n", 500))
		if splits, err := Splits(t.Context(), []vfs.File{f}, 4, Options{Encoding: c.encoding}); err != nil || len(splits) != c.want {
			t.Errorf("%+v: got %d splits, %v", c, len(splits), err)
		}
	}
}

func TestPack(t *testing.T) {
	for _, c := range []struct {
		megabytes     []int64
		minPartitions int
		want          string
	}{
		{nil, 2, "[]"},
		{[]int64{1, 2}, 0, "[[1 2]]"},
		{[]int64{1, 2}, 5, "[[1] [2]]"},
		{[]int64{0, 0, 0, 0}, 2, "[[0 0] [0 0]]"},
		{[]int64{9, 1, 1, 1, 1}, 3, "[[9] [1 1] [1 1]]"},
		{[]int64{1, 1, 1, 9}, 3, "[[1 1] [1] [9]]"},
		{slices.Repeat([]int64{60}, 4), 1, "[[60 60] [60 60]]"},
	} {
		var files []vfs.File
		for _, size := range c.megabytes {
			files = append(files, vfs.File{Size: size * mb})
		}
		var got [][]int64
		for i, partition := range Pack(files, c.minPartitions) {
			got = append(got, nil)
			for _, f := range partition {
				got[i] = append(got[i], f.Size/mb)
			}
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("Pack(%v, %d) = %v, want %s", c.megabytes, c.minPartitions, got, c.want)
		}
	}
}
