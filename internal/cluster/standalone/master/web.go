package master

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"syscall"
)

// webPortRetries is Spark's default for spark.port.maxRetries.
const webPortRetries = 16

// listenWeb takes port, or the next free one. The summary needs no credential,
// so it stays on loopback wherever the master itself listens.
func listenWeb(port int) (l net.Listener, err error) {
	for next := port; next <= port+webPortRetries; next++ {
		l, err = net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(next)))
		if !errors.Is(err, syscall.EADDRINUSE) {
			return l, err
		}
	}
	return nil, fmt.Errorf("ports %d to %d are all in use", port, port+webPortRetries)
}

func webHandler(summary func() Summary) http.Handler {
	mux := http.NewServeMux()
	for _, pattern := range []string{"GET /{$}", "GET /json", "GET /json/{$}"} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("X-Content-Type-Options", "nosniff")
			json.MarshalWrite(w, summary(), jsontext.WithIndent("  "))
		})
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A web page could otherwise read this by pointing its own name at 127.0.0.1.
		if !isLoopback((&url.URL{Host: r.Host}).Hostname()) {
			http.Error(w, "this page answers only to localhost and 127.0.0.1", http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}
