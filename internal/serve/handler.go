package serve

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"time"

	"github.com/gapready/gapready/internal/base/words"
)

type handler struct {
	offer *offer
	// changed reports that what is served is no longer what was signed.
	changed func() bool
	// stall is how long a client may take nothing. A whole download has no limit, since a link may be slow.
	stall time.Duration
}

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		refuse(w, http.StatusMethodNotAllowed)
		return
	}
	if h.changed() {
		refuse(w, http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	name := cmp.Or(path.Clean("/" + r.URL.Path)[1:], ".")
	file, err := h.offer.open(name)
	switch {
	case errors.Is(err, fs.ErrPermission):
		refuse(w, http.StatusForbidden)
	case err != nil:
		h.list(w, name)
	default:
		defer file.Close()
		w.Header().Set("Content-Type", "application/octet-stream")
		// No time is given: the next ISO at this address may have older files, and a client would then keep its stale index.
		http.ServeContent(w, r, "", time.Time{}, pacedContent{file, http.NewResponseController(w), h})
	}
}

// list is plain text, for a person who looks for the right path.
func (h handler) list(w http.ResponseWriter, dir string) {
	var names []string
	if info, err := fs.Stat(h.offer.files, dir); err == nil && info.IsDir() {
		names = h.offer.list(dir)
	}
	if len(names) == 0 {
		refuse(w, http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	for _, name := range names {
		fmt.Fprintln(w, words.Printable(name))
	}
}

func refuse(w http.ResponseWriter, status int) { http.Error(w, http.StatusText(status), status) }

// pacedContent gives the client a new deadline for each piece that is read for it.
// It breaks the download off before a piece that was read after a change.
type pacedContent struct {
	io.ReadSeeker
	response *http.ResponseController
	handler  handler
}

func (c pacedContent) Read(buffer []byte) (int, error) {
	if err := c.response.SetWriteDeadline(time.Now().Add(c.handler.stall)); err != nil {
		return 0, err
	}
	n, err := c.ReadSeeker.Read(buffer)
	if c.handler.changed() {
		return 0, ErrChanged
	}
	return n, err
}
