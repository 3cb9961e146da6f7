package download

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/base/words"
)

const errBadRange = words.Error("the server sent another part of the file than was asked for")

// Origin is one place that has an item: a server, or a file on this machine.
type Origin struct {
	// Address names the place to people. It holds no password.
	Address string
	// Send makes one request for the item, and returns the answer whatever its status.
	Send func(ctx context.Context, method string, header http.Header) (*http.Response, error)
	// Open is set in place of Send for a file on this machine.
	Open func() (io.ReadCloser, error)
}

// At is the origin of the file at an http or https address.
func At(client *web.Client, address string) Origin {
	once := client.Once()
	return Origin{Address: web.Redact(address), Send: func(ctx context.Context, method string, header http.Header) (*http.Response, error) {
		return once.Do(ctx, method, address, header)
	}}
}

// Host has the port too, if there is one. It is empty for a file on this machine.
func (o Origin) Host() string {
	if parsed, err := web.Parse(o.Address); err == nil {
		return parsed.Host
	}
	return ""
}

// Size asks a server for the item's size. It is 0 if the server does not tell.
func (o Origin) Size(ctx context.Context) (int64, error) {
	response, err := o.Send(ctx, http.MethodHead, nil)
	if err != nil {
		return 0, err
	}
	response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return max(response.ContentLength, 0), nil
	case http.StatusForbidden, http.StatusMethodNotAllowed, http.StatusNotImplemented: // a signed address may allow only GET
		return 0, nil
	}
	return 0, web.StatusOf(response)
}

// position is a place in one version of a file. The version is an ETag or a date, and may be empty.
type position struct {
	offset  int64
	version string
}

// open returns the item's content from the position that was asked for, or else from its start.
func (o Origin) open(ctx context.Context, from position) (io.ReadCloser, position, error) {
	if o.Open != nil {
		file, err := o.Open()
		return file, position{}, err
	}
	header := http.Header{}
	if from.offset > 0 {
		header.Set("Range", fmt.Sprintf("bytes=%d-", from.offset))
		if from.version != "" {
			header.Set("If-Range", from.version)
		}
	}
	response, err := o.Send(ctx, http.MethodGet, header)
	if err != nil {
		return nil, position{}, err
	}
	isPart := response.StatusCode == http.StatusPartialContent
	switch {
	case response.StatusCode == http.StatusOK:
		return response.Body, position{version: versionOf(response)}, nil
	case isPart && isRestFrom(response.Header.Get("Content-Range"), from.offset):
		return response.Body, from, nil
	case isPart, response.StatusCode == http.StatusRequestedRangeNotSatisfiable:
		err = errBadRange
	default:
		err = web.StatusOf(response)
	}
	response.Body.Close()
	return nil, position{}, err
}

// isRestFrom says whether a Content-Range runs from offset to the end of the file.
func isRestFrom(contentRange string, offset int64) bool {
	var first, last, size int64
	_, err := fmt.Sscanf(contentRange, "bytes %d-%d/%d", &first, &last, &size)
	return err == nil && first == offset && last == size-1
}

// versionOf returns a value for If-Range, which takes no weak ETag.
func versionOf(response *http.Response) string {
	tag := response.Header.Get("ETag")
	if strings.HasPrefix(tag, "W/") {
		tag = ""
	}
	return cmp.Or(tag, response.Header.Get("Last-Modified"))
}
