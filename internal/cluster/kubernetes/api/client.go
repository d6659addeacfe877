// Package api is a small client of the Kubernetes API, for one namespace. It leaves credentials to client-go, but has
// its own few types: every application links it, and the generated ones take long to compile.
package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"k8s.io/client-go/rest"
)

// A Resource is a kind of object.
type Resource struct{ group, plural string }

var (
	Pods    = Resource{"api/v1", "pods"}
	Secrets = Resource{"api/v1", "secrets"}
	Events  = Resource{"api/v1", "events"}
	Jobs    = Resource{"apis/batch/v1", "jobs"}
)

// A Client may be used by several goroutines.
type Client struct {
	Namespace string
	Timeout   time.Duration // of each request but a watch

	server *url.URL
	http   *http.Client
}

// New makes no request.
func New(config *rest.Config, namespace string, timeout time.Duration) (*Client, error) {
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	// The transport adds credentials to every request, so none may be led elsewhere.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{namespace, timeout, server, &http.Client{Transport: transport, CheckRedirect: stay}}, nil
}

// A Refusal is the API server's answer to a request that it did not carry out.
type Refusal struct {
	Code    int    `json:"code"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

func (r *Refusal) Error() string { return r.Message }

// Some values of [Refusal.Reason].
const (
	AlreadyExists = "AlreadyExists"
	Forbidden     = "Forbidden"
	NotFound      = "NotFound"
)

// Is reports whether err is a refusal for a reason.
func Is(err error, reason string) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return ok && refusal.Reason == reason
}

// Passing reports whether the same request may well succeed later: the server was not reached, or was busy.
// The request may also have been carried out.
func Passing(err error) bool {
	refusal, ok := errors.AsType[*Refusal](err)
	return !ok || refusal.Code >= 500 || refusal.Code == http.StatusTooManyRequests || refusal.Reason == "Conflict"
}

func (c *Client) open(ctx context.Context, method string, resource Resource, name string, query url.Values, body any) (io.ReadCloser, error) {
	for _, segment := range []string{c.Namespace, name} {
		if segment == "." || segment == ".." || strings.ContainsAny(segment, "/%") {
			return nil, &Refusal{Code: http.StatusBadRequest, Message: fmt.Sprintf("%q is not a name in Kubernetes", segment)}
		}
	}
	target := c.server.JoinPath(resource.group, "namespaces", c.Namespace, resource.plural, name)
	target.RawQuery = query.Encode()
	var content bytes.Buffer
	if body != nil {
		if err := json.MarshalWrite(&content, body); err != nil {
			return nil, &Refusal{Code: http.StatusBadRequest, Message: err.Error()}
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, target.String(), &content)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", "application/json")
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := c.http.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("reaching Kubernetes at %s: %w", c.server.Redacted(), failure.Err)
	} else if err != nil {
		return nil, err
	}
	if response.StatusCode < 300 {
		return response.Body, nil
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	refusal := new(Refusal)
	if json.Unmarshal(text, refusal) != nil || refusal.Message == "" { // a proxy's, perhaps
		refusal = &Refusal{Message: fmt.Sprintf("%s answered %s: %.200q", c.server.Redacted(), response.Status, bytes.TrimSpace(text))}
	}
	refusal.Code = cmp.Or(refusal.Code, response.StatusCode)
	return nil, refusal
}

func (c *Client) call(ctx context.Context, method string, resource Resource, name string, query url.Values, body, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	content, err := c.open(ctx, method, resource, name, query, body)
	if err != nil {
		return err
	}
	defer content.Close()
	if answer == nil {
		_, err = io.Copy(io.Discard, content)
	} else {
		err = json.UnmarshalRead(content, answer)
	}
	if err != nil {
		return fmt.Errorf("reading the answer of Kubernetes at %s: %w", c.server.Redacted(), err)
	}
	return nil
}

// Create makes an object, and returns its metadata. A misspelt field is refused.
func (c *Client) Create(ctx context.Context, resource Resource, object any) (Metadata, error) {
	var made struct {
		Metadata Metadata `json:"metadata"`
	}
	err := c.call(ctx, http.MethodPost, resource, "", url.Values{"fieldValidation": {"Strict"}}, object, &made)
	return made.Metadata, err
}

// TryCreate returns the error that Create would, but makes nothing.
func (c *Client) TryCreate(ctx context.Context, resource Resource, object any) error {
	return c.call(ctx, http.MethodPost, resource, "", url.Values{"fieldValidation": {"Strict"}, "dryRun": {"All"}}, object, nil)
}

// Patch merges fields into an object.
func (c *Client) Patch(ctx context.Context, resource Resource, name string, fields Object) error {
	return c.call(ctx, http.MethodPatch, resource, name, nil, fields, nil)
}

// OwnGrace leaves a deleted pod the time to end that its own spec gives.
const OwnGrace time.Duration = -1

// Delete removes an object and what it owns. It is no error if there is none.
func (c *Client) Delete(ctx context.Context, resource Resource, name string, grace time.Duration) error {
	if name == "" { // which would mean all of them
		return nil
	}
	options := Object{"propagationPolicy": "Background"}
	if grace >= 0 {
		options["gracePeriodSeconds"] = int64(grace / time.Second)
	}
	if err := c.call(ctx, http.MethodDelete, resource, name, nil, options, nil); !Is(err, NotFound) {
		return err
	}
	return nil
}

// Pod returns a pod as it is now.
func (c *Client) Pod(ctx context.Context, name string) (*Pod, error) {
	pod := new(Pod)
	if err := c.call(ctx, http.MethodGet, Pods, name, nil, nil, pod); err != nil {
		return nil, err
	}
	return pod, nil
}

// A PodList is some pods at one moment.
type PodList struct {
	Metadata Metadata `json:"metadata"`
	Items    []*Pod   `json:"items"`
}

// Pods returns those whose labels match a selector.
func (c *Client) Pods(ctx context.Context, selector string) (list PodList, err error) {
	err = c.call(ctx, http.MethodGet, Pods, "", url.Values{"labelSelector": {selector}}, nil, &list)
	return list, err
}

// Warning returns the latest event in which Kubernetes says that something has failed for a pod, or "".
func (c *Client) Warning(ctx context.Context, pod *Pod) (warning string, err error) {
	var list struct {
		Items []struct {
			Reason  string    `json:"reason"`
			Message string    `json:"message"`
			Time    time.Time `json:"lastTimestamp"`
		} `json:"items"`
	}
	query := url.Values{"fieldSelector": {"type=Warning,involvedObject.uid=" + pod.Metadata.UID}}
	err = c.call(ctx, http.MethodGet, Events, "", query, nil, &list)
	var latest time.Time
	for _, event := range list.Items {
		if strings.HasPrefix(event.Reason, "Failed") && event.Reason != "FailedScheduling" && !event.Time.Before(latest) {
			warning, latest = event.Reason+": "+event.Message, event.Time
		}
	}
	return warning, err
}
