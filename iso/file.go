package iso

import (
	"io"
	"io/fs"
	"syscall"
)

// file is an open regular file.
type file struct {
	*io.SectionReader
	node *node
}

func (f *file) Stat() (fs.FileInfo, error) { return f.node, nil }
func (f *file) Close() error               { return nil }

// content reads the parts of a file as one.
type content struct {
	data  io.ReaderAt
	parts []extent
}

func (c content) ReadAt(buffer []byte, offset int64) (int, error) {
	done := 0
	for _, part := range c.parts {
		if offset >= part.size {
			offset -= part.size
			continue
		}
		n := int(min(int64(len(buffer)-done), part.size-offset))
		if err := readFull(c.data, buffer[done:done+n], part.offset+offset); err != nil {
			return done, err
		}
		done += n
		offset = 0
		if done == len(buffer) {
			return done, nil
		}
	}
	return done, io.EOF
}

// folder is an open folder.
type folder struct {
	node   *node
	unread []fs.DirEntry
}

func (f *folder) Stat() (fs.FileInfo, error) { return f.node, nil }
func (f *folder) Close() error               { return nil }

func (f *folder) Read([]byte) (int, error) {
	return 0, &fs.PathError{Op: "read", Path: f.node.name, Err: syscall.EISDIR}
}

func (f *folder) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(f.unread) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(f.unread) {
		n = len(f.unread)
	}
	entries := f.unread[:n:n]
	f.unread = f.unread[n:]
	return entries, nil
}
