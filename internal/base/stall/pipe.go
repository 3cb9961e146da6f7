package stall

import (
	"context"
	"io"
	"os"
	"time"

	"github.com/gapready/gapready/internal/base/textfile"
)

// PipeLimit is how long the program at the other end of a pipe may say nothing. It is longer than Limit,
// since that program may be ssh, which asks for a password and then waits for a node to answer.
const PipeLimit = 2 * time.Minute

// ReadFile reads a file that the user named, of at most so many bytes. It may be a pipe.
func ReadFile(ctx context.Context, path string, most int64) ([]byte, error) {
	file, err := Do(ctx, func() (*os.File, error) { return os.Open(path) })
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := Do(ctx, file.Stat)
	if err != nil {
		return nil, err
	}
	if info.Mode().IsRegular() {
		return While(ctx, path, func() ([]byte, error) { return textfile.ReadAll(file, most) })
	}
	return textfile.ReadAll(pipe{ctx, file}, most)
}

type pipe struct {
	ctx context.Context
	io.Reader
}

func (p pipe) Read(buffer []byte) (int, error) {
	return Within(p.ctx, PipeLimit, func() (int, error) { return p.Reader.Read(buffer) })
}
