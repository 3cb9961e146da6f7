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
	files fs.FS
	// stall is how long a client may take nothing. A whole download has no limit, since a link may be slow.
	stall time.Duration
}

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		refuse(w, http.StatusMethodNotAllowed)
		return
	}
	name := cmp.Or(path.Clean("/" + r.URL.Path)[1:], ".")
	file, err := h.files.Open(name)
	if errors.Is(err, fs.ErrPermission) {
		refuse(w, http.StatusForbidden)
		return
	}
	if err != nil {
		refuse(w, http.StatusNotFound)
		return
	}
	defer file.Close()
	w.Header().Set("X-Content-Type-Options", "nosniff")
	info, err := file.Stat()
	content, canSeek := file.(io.ReadSeeker)
	switch {
	case err == nil && info.IsDir():
		h.list(w, name)
	case err == nil && canSeek:
		w.Header().Set("Content-Type", "application/octet-stream")
		// No time is given: the next ISO at this address may have older files, and a client would then keep its stale index.
		http.ServeContent(w, r, "", time.Time{}, pacedContent{content, http.NewResponseController(w), h.stall})
	default:
		refuse(w, http.StatusInternalServerError)
	}
}

// list is plain text, for a person who looks for the right path.
func (h handler) list(w http.ResponseWriter, dir string) {
	entries, err := fs.ReadDir(h.files, dir)
	if err != nil {
		refuse(w, http.StatusForbidden)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	for _, entry := range entries {
		name := words.Printable(entry.Name())
		if entry.IsDir() {
			name += "/"
		}
		fmt.Fprintln(w, name)
	}
}

func refuse(w http.ResponseWriter, status int) { http.Error(w, http.StatusText(status), status) }

// pacedContent gives the client a new deadline for each piece that is read for it.
type pacedContent struct {
	io.ReadSeeker
	response *http.ResponseController
	stall    time.Duration
}

func (c pacedContent) Read(buffer []byte) (int, error) {
	if err := c.response.SetWriteDeadline(time.Now().Add(c.stall)); err != nil {
		return 0, err
	}
	return c.ReadSeeker.Read(buffer)
}
