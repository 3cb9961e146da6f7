package pack

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/gapready/gapready/internal/base/words"
)

// maxWorkers bounds memory, since each may hold the window of an xz stream. No disk feeds more.
const maxWorkers = 4

// read reads every file on all cores, and returns the packages in the order of the sources.
func (s *sources) read(progress func(string, int64, int64)) []*member {
	stage := &meter{ctx: s.ctx, stage: "reading", report: progress}
	for _, in := range s.inputs {
		stage.total += in.size
	}
	read, failures := make([]*member, len(s.inputs)), make([]error, len(s.inputs))
	inParallel(s.ctx, len(s.inputs), func(i int, buffer *bufio.Reader) {
		in, counted := s.inputs[i], int64(0)
		in.open = stage.watch(in.open, &counted)
		if read[i], failures[i] = readMember(in, buffer); read[i] != nil {
			read[i].input = s.inputs[i]
		}
		stage.add(in.size - counted) // what was skipped, or read twice
	})
	var members []*member
	for _, m := range read {
		if m != nil {
			members = append(members, m)
		}
	}
	s.explain(failures, members)
	return members
}

// explain turns the reasons for which files were not taken into notes and problems.
func (s *sources) explain(failures []error, members []*member) {
	good := map[string]string{}
	for _, m := range members {
		good[m.base], good[m.usualFile()] = m.label, m.label
	}
	left := map[skipped][]string{}
	for i, err := range failures {
		reason, isSkipped := errors.AsType[skipped](err)
		switch in := s.inputs[i]; {
		case err == nil:
		case isSkipped:
			left[reason] = append(left[reason], in.label)
		// A file cannot be taken out of an image, so bringing a good copy has to be enough.
		case in.inImage && good[in.base] != "":
			s.notes = append(s.notes, fmt.Sprintf("Took %s in place of %s: %v.", good[in.base], in.label, words.Cause(err)))
		default:
			s.problems = append(s.problems, fmt.Sprintf("cannot use %s: %v", in.label, words.Cause(err)))
		}
	}
	for _, reason := range []skipped{skippedSource, skippedOther} {
		if labels := left[reason]; len(labels) > 0 {
			s.notes = append(s.notes, fmt.Sprintf("Skipped %s: %s.", words.Count(len(labels), string(reason)), words.List(labels, mostNamed)))
		}
	}
}

// inParallel calls work with each number below n until ctx ends. Each worker has one buffer.
func inParallel(ctx context.Context, n int, work func(i int, buffer *bufio.Reader)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxWorkers) {
		workers.Go(func() {
			buffer := bufio.NewReaderSize(nil, readBufferSize)
			for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				work(i, buffer)
			}
		})
	}
	workers.Wait()
}

// meter counts the bytes of one stage.
type meter struct {
	ctx         context.Context
	stage       string
	report      func(stage string, done, total int64)
	mutex       sync.Mutex
	done, total int64
}

func (m *meter) add(bytes int64) {
	if m.report != nil && bytes != 0 {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		m.done += bytes
		m.report(m.stage, min(m.done, m.total), m.total)
	}
}

// watch makes a file count what is read of it, also in counted, and fail when the context ends.
func (m *meter) watch(open func() (io.ReadCloser, error), counted *int64) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) {
		file, err := open()
		return watched{file, m, counted}, err
	}
}

type watched struct {
	io.ReadCloser
	meter   *meter
	counted *int64
}

func (w watched) Read(buffer []byte) (int, error) {
	if err := w.meter.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := w.ReadCloser.Read(buffer)
	*w.counted += int64(n)
	w.meter.add(int64(n))
	return n, err
}
