package vfs

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

var listedText = strings.Repeat("listed\n", 1000)

func listOne(t *testing.T) File {
	path := filepath.Join(t.TempDir(), "data")
	writeFile(t, path, listedText)
	must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
	files, err := List(t.Context(), path)
	must(t, err)
	return files[0]
}

func readAndClose(r Reader) (string, error) {
	data, err := io.ReadAll(r)
	return string(data), errors.Join(err, r.Close())
}

func TestFileChangesAfterListing(t *testing.T) {
	middleChanged := listedText[:3500] + "X" + listedText[3501:]
	for _, c := range []struct {
		name                 string
		change               func(path string)
		failsBefore, failsIn bool // when made before Open, and while open
	}{
		{"appended", func(path string) {
			f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
			must(t, err)
			f.WriteString("more\n")
			must(t, f.Close())
		}, false, false},
		{"removed", func(path string) { must(t, os.Remove(path)) }, true, false},
		{"replaced", func(path string) {
			writeFile(t, path+".new", middleChanged)
			must(t, os.Rename(path+".new", path))
		}, true, false},
		{"truncated", func(path string) { must(t, os.Truncate(path, 10)) }, true, true},
		{"rewritten longer", func(path string) { writeFile(t, path, strings.Repeat("other\n", 2000)) }, true, true},
		{"rewritten in the middle", func(path string) { writeFile(t, path, middleChanged) }, true, true},
	} {
		check := func(when string, f File, fails bool, text string, err error) {
			if fails && (!errors.Is(err, ErrChanged) || !IsPermanent(err) || !strings.Contains(err.Error(), f.Path)) {
				t.Errorf("%s %s: got %v, want ErrChanged with the path", c.name, when, err)
			} else if !fails && (err != nil || text != listedText) {
				t.Errorf("%s %s: got %d bytes, %v; want the listed text", c.name, when, len(text), err)
			}
		}
		f := listOne(t)
		c.change(f.Path)
		var text string
		r, err := Open(t.Context(), f)
		if err == nil {
			text, err = readAndClose(r)
		}
		check("before Open", f, c.failsBefore, text, err)

		f = listOne(t)
		r, err = Open(t.Context(), f)
		must(t, err)
		c.change(f.Path)
		text, err = readAndClose(r)
		check("while open", f, c.failsIn, text, err)
	}
}

func TestAnotherMachineMayHaveItsOwnCopy(t *testing.T) {
	f := listOne(t)
	f.Version = strings.Replace(f.Version, strconv.Quote(hostname()), `"the driver"`, 1)
	for text, want := range map[string]error{listedText: nil, strings.ToUpper(listedText): ErrChanged} {
		writeFile(t, f.Path+".copy", text)
		f := f
		f.Path += ".copy"
		r, err := Open(t.Context(), f)
		if !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		} else if err == nil {
			must(t, r.Close())
		}
	}
}

func TestCancellationStopsReading(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r, err := Open(ctx, listOne(t))
	must(t, err)
	cancel()
	if _, err := readAndClose(r); !errors.Is(err, context.Canceled) || IsPermanent(err) {
		t.Errorf("got %v", err)
	}
}
