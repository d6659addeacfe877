// Package jvmbridge is the driver of a Java or Scala application, which starts it as a child and then
// uses it through Spark Connect on loopback.
//
// The two also exchange lines of JSON on a private socket: the application's properties, the server's
// port and token, and calls of foreachBatch. The driver stops when that socket closes, as it does
// when the JVM dies. java/iskra/launcher/Engine.java is the other end.
package jvmbridge

import (
	"context"
	"crypto/rand"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"

	"github.com/iskra-engine/iskra/internal/conf"
	"github.com/iskra-engine/iskra/internal/connect"
	"github.com/iskra-engine/iskra/internal/driver"
	"github.com/iskra-engine/iskra/internal/event"
	"github.com/iskra-engine/iskra/internal/logging"
	"github.com/iskra-engine/iskra/internal/pyworker"
	"github.com/iskra-engine/iskra/internal/scratch"
	"github.com/iskra-engine/iskra/internal/serve"
)

// A request is a line from the JVM. The first has only Properties.
type request struct {
	Properties map[string]string `json:"properties"`
	LogLevel   string            `json:"logLevel"`
	Answer     *answer           `json:"answer"`
	Succeeded  *bool             `json:"succeeded"` // the application has ended
}

// A greeting is the first line to the JVM. Each later one is a [call].
type greeting struct {
	Error       string `json:"error,omitempty"`
	Port        int    `json:"port"`
	Token       string `json:"token"`
	ID          string `json:"id"`
	Parallelism int    `json:"parallelism"`
	Files       string `json:"files"` // the folder of SparkFiles
}

type bridge struct {
	server *connect.Server

	mu       sync.Mutex
	out      *jsontext.Encoder
	lastCall int64
	waiting  map[int64]chan error // by call
}

// Serve runs the driver that start makes, until the application or ctx ends.
func Serve(ctx context.Context, jvm io.ReadWriter, start func(*conf.Conf, ...event.Listener) (*driver.Driver, error)) (err error) {
	in := jsontext.NewDecoder(jvm, jsontext.AllowInvalidUTF8(true))
	b := &bridge{out: jsontext.NewEncoder(jvm, jsontext.AllowInvalidUTF8(true)), waiting: map[int64]chan error{}}
	var first request
	if err := json.UnmarshalDecode(in, &first); err != nil {
		return fmt.Errorf("reading the application's properties: %w", err)
	}
	config := connect.Config{Conf: conf.New(), Token: rand.Text(), Progress: new(connect.Progress), KeepSessions: true, BatchFunction: b.batchFunction}
	for key, value := range first.Properties {
		config.Conf.Set(key, value)
	}
	refuse := func(err error) error { return b.send(greeting{Error: err.Error()}) }
	files, err := linkFiles(config.Conf)
	if err != nil {
		return refuse(err)
	}
	defer files.Remove()
	if config.Driver, err = start(config.Conf, config.Progress.Listen); err != nil {
		return refuse(err)
	}
	succeeded := false
	defer func() {
		err = errors.Join(err, config.Driver.Stop(succeeded))
		pyworker.Close()
	}()
	if b.server, err = connect.New(config); err != nil {
		return refuse(err)
	}
	defer b.server.Close()
	listeners, err := serve.Listen("127.0.0.1", 0)
	if err != nil {
		return refuse(err)
	}
	broken, verdict := make(chan error, len(listeners)), make(chan bool, 1)
	for _, l := range listeners {
		go func() { broken <- b.server.Serve(l) }()
	}
	port := listeners[0].Addr().(*net.TCPAddr).Port
	if err := b.send(greeting{Port: port, Token: config.Token, ID: config.Driver.AppID(), Parallelism: config.Driver.Parallelism(), Files: files.Path}); err != nil {
		return err
	}
	go func() { verdict <- b.listen(in) }()
	select {
	case succeeded = <-verdict:
	case err = <-broken:
	case <-ctx.Done():
	}
	return err
}

// linkFiles makes the folder in which the application itself finds spark.files.
func linkFiles(c *conf.Conf) (*scratch.Folder, error) {
	r := c.Reader()
	folder, err := scratch.New(r.String("spark.local.dir", ""), "iskra-files-")
	if err != nil {
		return nil, err
	}
	for _, path := range conf.SplitList(r.String("spark.files", "")) {
		if path, err = filepath.Abs(path); err == nil {
			err = os.Symlink(path, filepath.Join(folder.Path, filepath.Base(path)))
		}
		if err != nil {
			folder.Remove()
			return nil, fmt.Errorf("spark.files: %w", err)
		}
	}
	return folder, nil
}

func (b *bridge) send(message any) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return json.MarshalEncode(b.out, message)
}

// listen returns whether the application has said that it succeeded.
func (b *bridge) listen(in *jsontext.Decoder) bool {
	for {
		var r request
		switch err := json.UnmarshalDecode(in, &r); {
		case err != nil:
			return false
		case r.Succeeded != nil:
			return *r.Succeeded
		case r.Answer != nil:
			b.answered(r.Answer)
		default:
			logging.Set(r.LogLevel) // which the JVM has checked
		}
	}
}
