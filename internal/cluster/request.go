package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
)

const (
	requestTimeout = 20 * time.Second
	// maxTotalSize bounds all answers of one look together. It holds a page of the largest objects that etcd takes, 1.5 MiB each.
	maxTotalSize = 384 << 20
	busyRetries  = 3
	busyPause    = time.Second
)

// request is one call to the API server.
type request struct {
	method, path string
	query        url.Values
	accept       string
	body         []byte
}

type answer struct {
	body []byte
	date time.Time
}

// refusal is an answer that is not a success.
type refusal struct {
	code int
	// Kind is "Status" when the API server itself spoke, and not something in front of it.
	Kind    string `json:"kind"`
	Message string `json:"message"`
	Details struct {
		Name string `json:"name"`
	} `json:"details"`
}

func (r *refusal) Error() string {
	switch {
	case r.code == http.StatusUnauthorized:
		return words.Sprintf("the server does not accept the kubeconfig's credentials")
	case r.Kind == "Status" && r.Message != "":
		return r.Message
	}
	return words.Sprintf("the server answered %d %s", r.code, http.StatusText(r.code))
}

func hasCode(err error, code int) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && refused.code == code
}

// isAbsent holds only when the API server names the object that it lacks. A proxy's 404 proves nothing.
func isAbsent(err error) bool {
	refused, ok := errors.AsType[*refusal](err)
	if !ok || refused.code != http.StatusNotFound {
		return false
	}
	return refused.Kind == "Status" && refused.Details.Name != ""
}

// send makes the request, and again when the server says that it is too busy.
func (c *Client) send(ctx context.Context, r request) (answer, error) {
	for retries := busyRetries; ; retries-- {
		got, err := c.sendInTime(ctx, r)
		if retries == 0 || !hasCode(err, http.StatusTooManyRequests) {
			return got, err
		}
		time.Sleep(busyPause)
	}
}

// sendInTime waits apart from the call, because client-go runs a credential plugin with no deadline.
func (c *Client) sendInTime(ctx context.Context, r request) (answer, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, words.Errorf("no answer within %s", c.timeout))
	defer cancel()
	var got answer
	done := make(chan error, 1)
	go func() {
		var err error
		got, err = c.exchange(ctx, r)
		done <- err
	}()
	select {
	case err := <-done:
		return got, err
	case <-ctx.Done():
		return answer{}, context.Cause(ctx)
	}
}

func (c *Client) exchange(ctx context.Context, r request) (answer, error) {
	address := *c.server
	address.Path = strings.TrimSuffix(address.Path, "/") + r.path
	address.RawPath = ""
	address.RawQuery = r.query.Encode()
	call, err := http.NewRequestWithContext(ctx, cmp.Or(r.method, http.MethodGet), address.String(), bytes.NewReader(r.body))
	if err != nil {
		return answer{}, withoutCredentials(err)
	}
	call.Header.Set("Accept", cmp.Or(r.accept, "application/json"))
	if r.body != nil {
		call.Header.Set("Content-Type", "application/json")
	}
	response, err := c.http.Do(call)
	if err != nil {
		return answer{}, withoutCredentials(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(countedBody{response.Body, c})
	if err != nil {
		return answer{}, words.Errorf("cannot read the answer: %w", err)
	}
	if response.StatusCode/100 != 2 {
		refused := &refusal{code: response.StatusCode}
		_ = json.Unmarshal(body, refused) // any other body leaves the code to speak
		return answer{}, refused
	}
	date, err := http.ParseTime(response.Header.Get("Date"))
	if err != nil {
		date = time.Now()
	}
	return answer{body, date}, nil
}

// countedBody fails once the client has read more than its limit, over all answers.
type countedBody struct {
	io.Reader
	client *Client
}

func (b countedBody) Read(buffer []byte) (int, error) {
	n, err := b.Reader.Read(buffer)
	if b.client.received.Add(int64(n)) > b.client.limit {
		return 0, words.Errorf("%w: the limit is %s for all of the server's answers together", textfile.ErrTooLarge, words.Size(b.client.limit))
	}
	return n, err
}

// withoutCredentials drops the address, which may hold a user's name, and a plugin's output, which may hold a token.
func withoutCredentials(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if strings.Contains(err.Error(), "decoding stdout") {
		return words.Errorf("the kubeconfig's credential plugin printed no valid ExecCredential")
	}
	return err
}

const errNotKubernetes = words.Error("the answer is not that of a Kubernetes API server")

// fetch decodes the answer, which must be of that kind: any other JSON would read as "nothing there".
func (c *Client) fetch(ctx context.Context, r request, kind string, into any) error {
	got, err := c.send(ctx, r)
	if err != nil {
		return err
	}
	var header struct {
		Kind string `json:"kind"`
	}
	err = json.Unmarshal(got.body, &header)
	if err != nil || header.Kind != kind {
		return errNotKubernetes
	}
	return json.Unmarshal(got.body, into)
}
