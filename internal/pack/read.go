package pack

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/gapready/gapready/internal/base/parallel"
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
	readings := parallel.MapWith(min(parallel.Cores(), maxWorkers), s.inputs, func() func(input) reading {
		buffer := bufio.NewReaderSize(nil, readBufferSize)
		return func(in input) reading { return readInput(in, buffer, stage) }
	})
	var members []*member
	var failures []error
	for _, read := range readings {
		failures = append(failures, read.err)
		if read.member != nil {
			members = append(members, read.member)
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

// reading is what came of reading one file.
type reading struct {
	member *member
	err    error
}

// readInput reads one file, and counts all its bytes in stage.
func readInput(in input, buffer *bufio.Reader, stage *meter) reading {
	if err := stage.ctx.Err(); err != nil {
		return reading{err: err}
	}
	var counted int64
	watched := in
	watched.open = stage.watch(in.open, &counted)
	m, err := readMember(watched, buffer)
	if m != nil {
		m.input = in
	}
	stage.add(in.size - counted) // what was skipped, or read twice
	return reading{m, err}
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
