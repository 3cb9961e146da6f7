package iso

import (
	"github.com/gapready/gapready/internal/base/words"
)

const (
	minReadAhead = 2 * sectorSize
	maxReadAhead = 128 << 10
)

// window is the part of the image that was read last. Folders mostly lie one after another,
// so reading ahead saves a system call for each. It reads less when that is not paying off.
type window struct {
	offset int64
	data   []byte
}

// read returns at most a sector of bytes. They are good until the next read through the same window.
func (w *walker) read(win *window, want extent) ([]byte, error) {
	end := want.offset + want.size
	if end > w.size {
		return nil, words.Errorf("%w: it has %d bytes, and the list of files in %s ends at byte %d", ErrTruncated, w.size, w.path(""), end)
	}
	w.budget -= want.size
	if w.budget < 0 {
		if 2*w.size < maxFolderBytes {
			return nil, words.Errorf("%w: its folders overlap", ErrCorrupt)
		}
		return nil, words.Errorf("%w: its lists of files take more than %s", ErrTooLarge, words.Size(maxFolderBytes))
	}
	held := int64(len(win.data))
	if want.offset < win.offset || end > win.offset+held {
		length := int64(minReadAhead)
		if want.offset >= win.offset && want.offset < win.offset+2*held {
			length = min(max(2*held, minReadAhead), maxReadAhead)
		}
		length = min(length, w.size-want.offset)
		if int64(cap(win.data)) < length {
			win.data = make([]byte, length)
		}
		win.offset = want.offset
		win.data = win.data[:length]
		if err := readFull(w.data, win.data, win.offset); err != nil {
			return nil, err
		}
	}
	return win.data[want.offset-win.offset : end-win.offset], nil
}
