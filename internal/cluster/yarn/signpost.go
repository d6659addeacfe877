package yarn

import (
	"context"
	"fmt"
	"html"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// A signpost is the page behind the tracking URL. YARN's proxy would drop the token that the web UI asks for, and would
// follow a redirect itself, so this page sends the browser on. It tells nothing but the UI's address.
type signpost struct {
	url    string
	target atomic.Pointer[string]
}

func openSignpost(host string) (*signpost, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	s := &signpost{url: "http://" + net.JoinHostPort(host, port)}
	server := http.Server{Handler: s, ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second, MaxHeaderBytes: 64 << 10}
	server.SetKeepAlivesEnabled(false)
	go server.Serve(listener) // for as long as the process lives
	return s, nil
}

func (s *signpost) pointTo(page string) { s.target.Store(&page) }

// pageHeader has the web UI's address, for [readSignpost].
const pageHeader = "Iskra-Page"

// readSignpost returns the web UI's address, or "" if there is none yet or the node cannot be reached from here.
func readSignpost(ctx context.Context, url string) string {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, url, nil)
	if err != nil {
		return ""
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return ""
	}
	response.Body.Close()
	return response.Header.Get(pageHeader)
}

func (s *signpost) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'")
	w.Header().Set("Cache-Control", "no-store")
	const head = "<!doctype html><title>Iskra</title>"
	switch target := s.target.Load(); {
	case target == nil:
		io.WriteString(w, head+`<meta http-equiv="refresh" content="2"><p>The driver is starting.`)
	case *target == "":
		io.WriteString(w, head+"<p>This application has no web UI.")
	default:
		w.Header().Set(pageHeader, *target)
		fmt.Fprintf(w, head+`<meta http-equiv="refresh" content="0; url=%[1]s"><p>The web UI is at <a href="%[1]s">%[1]s</a>.`, html.EscapeString(*target))
	}
}
