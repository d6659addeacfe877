package vfs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(content), 0o666))
}

func TestList(t *testing.T) {
	// The working folder's name must never be taken for a pattern.
	root := filepath.Join(t.TempDir(), "run[1],{x}")
	for _, name := range strings.Fields(`t/a.txt t/b.txt t/c.log t/.h t/_s n/a n/sub/b n/sub/deep/c hd/a hd/_tmp/b _top/a
		odd/a[1].txt odd/a1.txt odd/x,y.txt odd/p%20.txt odd/c:d.txt odd/{open odd/[open star/*.txt star/a.txt p,q/a.txt
		st/out/part-0 st/.iskra-staging-out/part-0`) {
		writeFile(t, filepath.Join(root, name), name)
	}
	t.Chdir(root)
	for _, dir := range []string{"none", "broken", "pipe", "linked"} {
		must(t, os.Mkdir(dir, 0o777))
	}
	must(t, os.Symlink("nowhere", "broken/link"))
	must(t, os.Symlink("../t/a.txt", "linked/link"))
	must(t, syscall.Mkfifo("pipe/fifo", 0o666))

	for _, c := range []struct{ patterns, want, wantErr string }{
		// What Spark 4.3.0 reads or refuses.
		{patterns: "t", want: "t/a.txt t/b.txt t/c.log"},
		{patterns: "t/*", want: "t/a.txt t/b.txt t/c.log"},
		{patterns: "t/.h", wantErr: "t/.h is hidden"},
		{patterns: "t/_*", wantErr: "is hidden"},
		{patterns: "t/{a,b}.txt", want: "t/a.txt t/b.txt"},
		{patterns: "t/{a,zz}.txt", want: "t/a.txt"},
		{patterns: "t/{a,{b,c}}.*", want: "t/a.txt t/b.txt t/c.log"},
		{patterns: "{t/a.txt,n/a}", want: "n/a t/a.txt"},
		{patterns: "t/[^a].*", want: "t/b.txt t/c.log"},
		{patterns: "t/[!a].*", want: "t/b.txt t/c.log"},
		{patterns: "t/a.txt,t/a.txt", want: "t/a.txt t/a.txt"},
		{patterns: "t/a.txt,t/zz", wantErr: "t/zz"},
		{patterns: "t/a.txt,", wantErr: "empty"},
		{patterns: "n", wantErr: "n/sub is a folder"},
		{patterns: "n/*", wantErr: "n/sub/deep is a folder"},
		{patterns: "hd", want: "hd/a"},
		{patterns: "hd/*", want: "hd/a"},
		{patterns: "hd/*/*", want: "hd/_tmp/b"},
		{patterns: "_top", wantErr: "is hidden"},
		{patterns: "_top/a", want: "_top/a"},
		{patterns: "*top/a", want: "_top/a"},
		{patterns: "none"},
		{patterns: "none/*", wantErr: "none/* matches no files"},
		{patterns: `odd/a\[1\].txt`, want: "odd/a[1].txt"},
		{patterns: "file://" + root + "/odd/p%20.txt", want: "odd/p%20.txt"},
		{patterns: "file://other/tmp", wantErr: "three slashes"},

		{patterns: "t/?.log,t/[a-b].txt", want: "t/c.log t/a.txt t/b.txt"},
		{patterns: "t/{a.txt,a*}", want: "t/a.txt"},
		{patterns: "./t/../t/a.txt", want: "t/a.txt"},
		{patterns: "file:" + root + "/t/*.log", want: "t/c.log"},
		{patterns: "odd/a[1].txt", want: "odd/a[1].txt"},
		{patterns: "odd/x,y.txt", want: "odd/x,y.txt"},
		{patterns: "odd/c:d.txt", want: "odd/c:d.txt"},
		{patterns: "odd/{open", want: "odd/{open"},
		{patterns: "odd/[open", want: "odd/[open"},
		{patterns: "p,q/*.txt", want: "p,q/a.txt"},
		{patterns: "star/*.txt", want: "star/*.txt star/a.txt"},
		{patterns: "st/*/part-*", want: "st/out/part-0"},
		{patterns: "linked", want: "linked/link"},
		{patterns: "t/a.txt/*", wantErr: "matches no files"},
		{patterns: "t/{a", wantErr: "not closed"},
		{patterns: "t/[a", wantErr: "syntax error"},
		{patterns: strings.Repeat("{a,b}", 40), wantErr: "alternatives"},
		{patterns: "broken", wantErr: "broken/link is a broken link"},
		{patterns: "pipe/fifo", wantErr: "is a pipe"},
		{patterns: "", wantErr: "empty"},
		{patterns: "hdfs:/data", wantErr: "hdfs: URLs are not supported"},
		{patterns: "t,s3a://bucket/key", wantErr: "s3a: URLs are not supported"},
	} {
		files, err := List(t.Context(), c.patterns)
		var names []string
		for _, f := range files {
			names = append(names, strings.TrimPrefix(f.Path, root+"/"))
		}
		if got := strings.Join(names, " "); got != c.want || (err == nil) != (c.wantErr == "") || err != nil && !strings.Contains(err.Error(), c.wantErr) {
			t.Errorf("List(%q) = %q, %v; want %q, error with %q", c.patterns, got, err, c.want, c.wantErr)
		}
	}
	if _, err := List(t.Context(), "missing"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing path gave %v", err)
	}
}

func TestRefusedURLKeepsItsPassword(t *testing.T) {
	if _, err := Abs("s3a://key:secret@bucket/data"); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}

func TestFolderReplacedWhileListed(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"out/part-0", "new/part-0", "new/part-1"} {
		writeFile(t, name, name)
	}
	replaced := false
	entries, err := local{}.ReadDir(t.Context(), "out", func(string) bool {
		if !replaced {
			replaced = true
			must(t, os.Rename("out", "old"))
			must(t, os.Rename("new", "out"))
		}
		return true
	})
	if err != nil || len(entries) != 2 {
		t.Errorf("got %v, %v; want both new files", entries, err)
	}
}
