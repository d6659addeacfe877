package api

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"k8s.io/client-go/rest"
)

func TestWatchResumesFromABookmarkAndListsOnceExpired(t *testing.T) {
	event := func(kind, name, version string) string {
		return fmt.Sprintf(`{"type": %q, "object": {"metadata": {"name": %q, "resourceVersion": %q}}}`, kind, name, version)
	}
	answers := map[string]string{ // by the version that is asked for
		"1": event("ADDED", "a", "2") + event("BOOKMARK", "", "5"),
		"5": `{"type": "ERROR", "object": {"code": 410, "reason": "Expired", "message": "too old resource version"}}`,
		"":  `{"metadata": {"resourceVersion": "9"}, "items": [{"metadata": {"name": "b"}}]}`,
		"9": event("DELETED", "b", "10"),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		io.WriteString(w, answers[r.FormValue("resourceVersion")])
	}))
	defer server.Close()
	client, err := New(&rest.Config{Host: server.URL}, "default", time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	changes := make(chan Change)
	go client.Watch(ctx, "", PodList{Metadata: Metadata{ResourceVersion: "1"}}, changes)
	for _, want := range []string{"a false false", "b true false", "b false true"} {
		select {
		case c := <-changes:
			if got := fmt.Sprint(c.Pods[0].Metadata.Name, " ", c.Listed, c.Deleted); got != want {
				t.Fatalf("got %s, want %s", got, want)
			}
		case <-ctx.Done():
			t.Fatal("never got", want)
		}
	}
}
