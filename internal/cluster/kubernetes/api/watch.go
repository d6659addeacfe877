package api

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

const (
	// watchLife is when the server is asked to end a watch. One that lasts much longer is on a dead connection.
	watchLife = 5 * time.Minute

	leastPause = 250 * time.Millisecond
	mostPause  = 5 * time.Second
)

// A Change is news of the pods that are watched.
type Change struct {
	// Listed says that Pods are all that there are. Any other has gone unseen, or is newer than the list.
	Listed bool
	// Deleted says that the one pod is gone. Its state is its last.
	Deleted bool
	Pods    []*Pod
}

// Watch sends changes to the pods of a list until ctx ends. A watch that ends is resumed where it was. If the server no
// longer has that history, or anything else goes wrong, the pods are listed again.
func (c *Client) Watch(ctx context.Context, selector string, from PodList, changes chan<- Change) {
	send := func(change Change) {
		select {
		case changes <- change:
		case <-ctx.Done():
		}
	}
	version, pause, warned := from.Metadata.ResourceVersion, leastPause, false
	for {
		var err error
		if version == "" {
			var list PodList
			if list, err = c.Pods(ctx, selector); err == nil {
				version = list.Metadata.ResourceVersion
				send(Change{Listed: true, Pods: list.Items})
			}
		}
		began := time.Now()
		if err == nil {
			version, err = c.follow(ctx, selector, version, send)
		}
		if time.Since(began) > mostPause {
			pause, warned = leastPause, false
		}
		if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.Code == http.StatusGone {
			slog.Debug("the watch of pods has expired", "reason", err)
		} else if err != nil && !warned && ctx.Err() == nil {
			slog.Warn("lost sight of the pods; trying again", "reason", err)
			warned = true
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
			pause = min(2*pause, mostPause)
		}
	}
}

// follow is one watch. It returns the version to resume from, or "" with an error.
func (c *Client) follow(ctx context.Context, selector, version string, send func(Change)) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, watchLife+c.Timeout)
	defer cancel()
	stream, err := c.open(ctx, http.MethodGet, Pods, "", url.Values{"watch": {"true"}, "labelSelector": {selector}, "resourceVersion": {version},
		"allowWatchBookmarks": {"true"}, "timeoutSeconds": {strconv.Itoa(int(watchLife / time.Second))}}, nil)
	if err != nil {
		return "", err
	}
	defer stream.Close()
	for decoder := jsontext.NewDecoder(stream); ; {
		var event struct {
			Type   string         `json:"type"`
			Object jsontext.Value `json:"object"`
		}
		if err := json.UnmarshalDecode(decoder, &event); err == io.EOF {
			return version, nil
		} else if err != nil {
			return "", err
		}
		if event.Type == "ERROR" {
			refusal := new(Refusal)
			if err := json.Unmarshal(event.Object, refusal); err != nil {
				return "", err
			}
			return "", refusal
		}
		pod := new(Pod)
		if err := json.Unmarshal(event.Object, pod); err != nil {
			return "", err
		}
		if version = pod.Metadata.ResourceVersion; event.Type != "BOOKMARK" {
			send(Change{Deleted: event.Type == "DELETED", Pods: []*Pod{pod}})
		}
	}
}
