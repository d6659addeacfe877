package worker

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/iskra-engine/iskra/internal/cluster/protocol"
)

type testCache struct {
	cache
	t         *testing.T
	downloads atomic.Int32
}

func newTestCache(t *testing.T, limit int64) *testCache {
	return &testCache{cache: cache{dir: t.TempDir(), limit: limit}, t: t}
}

func hashOf(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func (c *testCache) get(content string) (path string) {
	path = filepath.Join(c.t.TempDir(), "file")
	err := c.place(hashOf(content), path, func(w io.Writer) error {
		c.downloads.Add(1)
		_, err := io.WriteString(w, content)
		return err
	})
	if got, _ := os.ReadFile(path); err != nil || string(got) != content {
		c.t.Errorf("got %q, %v; want %q", got, err, content)
	}
	return path
}

func (c *testCache) wantDownloads(n int32) {
	c.t.Helper()
	if got := c.downloads.Load(); got != n {
		c.t.Errorf("%d downloads, want %d", got, n)
	}
}

func TestExecutorsStartingTogetherShareOneDownload(t *testing.T) {
	c := newTestCache(t, 100)
	var executors sync.WaitGroup
	for range 8 {
		executors.Go(func() { c.get("binary") })
	}
	executors.Wait()
	c.wantDownloads(1)
}

func TestDamagedEntryIsFetchedAgain(t *testing.T) {
	c := newTestCache(t, 100)
	path := c.get("data")
	os.Chmod(path, 0o600)
	os.WriteFile(path, []byte("oops"), 0)
	c.get("data")
	c.get("data")
	c.wantDownloads(2)
}

func TestWrongDownloadIsRefusedAndNotKept(t *testing.T) {
	c := newTestCache(t, 100)
	err := c.place(hashOf("data"), filepath.Join(t.TempDir(), "file"), func(io.Writer) error { return nil })
	if listing, _ := os.ReadDir(c.dir); err == nil || !strings.Contains(err.Error(), "SHA-256") || len(listing) > 0 {
		t.Errorf("got %v, and the cache holds %v", err, listing)
	}
}

func TestLeastRecentlyUsedIsEvicted(t *testing.T) {
	c := newTestCache(t, 8)
	age := func(name string, d time.Duration) {
		os.Chtimes(filepath.Join(c.dir, name), time.Time{}, time.Now().Add(-d))
	}
	c.get("aaaa")
	inUse := c.get("bbbb")
	age(hashOf("aaaa"), 2*time.Minute)
	age(hashOf("bbbb"), time.Minute)
	c.get("aaaa")
	c.get("cccc")
	c.get("aaaa")
	c.wantDownloads(3)
	if listing, _ := os.ReadDir(c.dir); len(listing) != 2 || !protocol.HasHash(inUse, hashOf("bbbb")) {
		t.Errorf("the cache holds %v, or an executor lost its file", listing)
	}

	stranger := strings.Repeat("z", 64)
	os.WriteFile(filepath.Join(c.dir, stranger), nil, 0o600)
	age(stranger, time.Hour)
	age(hashOf("cccc"), time.Hour)
	c.evict(time.Now().Add(-time.Minute))
	if listing, _ := os.ReadDir(c.dir); len(listing) != 2 || listing[0].Name() != hashOf("aaaa") || listing[1].Name() != stranger {
		t.Errorf("after expiry the cache holds %v", listing)
	}
}

func TestNamesStayInsideTheWorkFolder(t *testing.T) {
	for _, name := range []string{"", ".", "..", "../x", "a/b", "/x"} {
		if _, err := newFolder(t.TempDir(), "app", name); err == nil {
			t.Errorf("accepted %q", name)
		}
	}
}
