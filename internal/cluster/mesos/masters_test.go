package mesos

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/iskra-engine/iskra/internal/conf"
)

func TestSecretsLeaveTheMachineInTheClearOnlyByChoice(t *testing.T) {
	const far = "192.0.2.1:5050" // only a name: every connection is made to the server below
	var overheard atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host == far {
			overheard.Store(true)
		} else if r.Host == "127.0.0.1:2" {
			http.Redirect(w, r, "//"+far, http.StatusTemporaryRedirect)
		}
	}))
	defer server.Close()
	for _, c := range []struct{ master, plain, page string }{
		{"mesos://127.0.0.1:1", "false", "http://127.0.0.1:1"},
		{"mesos://127.0.0.1:2", "false", ""},
		{"mesos://" + far, "false", ""},
		{"mesos://" + far, "true", "http://" + far},
		{"mesos://http://" + far, "false", "http://" + far},
	} {
		s, err := readSettings(conf.From(map[string]string{"spark.master": c.master, plainKey: c.plain}))
		if err != nil {
			t.Fatal(err)
		}
		s.masters.http.Transport.(*http.Transport).DialContext = func(context.Context, string, string) (net.Conn, error) {
			return net.Dial("tcp", server.Listener.Addr().String())
		}
		overheard.Store(false)
		err = s.masters.query(t.Context(), "/", nil, nil)
		if c.page == "" && (overheard.Load() || err == nil || !strings.Contains(err.Error(), "mesos://http://"+far)) ||
			c.page != "" && (err != nil || s.masters.page() != c.page) {
			t.Errorf("%v: the page is %q, and the error %v", c, s.masters.page(), err)
		}
	}
}
