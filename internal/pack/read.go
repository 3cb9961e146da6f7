package pack

import (
	"bufio"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/gapready/gapready/internal/base/parallel"
	"github.com/gapready/gapready/internal/base/words"
)

// maxWorkers bounds memory, since each may hold the window of an xz stream. No disk feeds more.
const maxWorkers = 4

// read reads every file on all cores, and returns the packages in the order of the sources.
func (s *sources) read(progress Progress) []*member {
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
	goodCopies := map[string]string{}
	for _, m := range members {
		goodCopies[m.base] = m.label
		goodCopies[m.usualFile()] = m.label
	}
	var sourceRPMs, others []string
	for i, err := range failures {
		in := s.inputs[i]
		switch {
		case err == nil:
		case errors.Is(err, errSourceRPM):
			sourceRPMs = append(sourceRPMs, in.label)
		case errors.Is(err, errOtherFile):
			others = append(others, in.label)
		// A file cannot be taken out of an image, so bringing a good copy has to be enough.
		case in.inImage && goodCopies[in.base] != "":
			s.notes = append(s.notes, words.Sprintf("Took %s in place of %s: %v.", goodCopies[in.base], in.label, words.Cause(err)))
		default:
			s.problems = append(s.problems, words.Sprintf("cannot use %s: %v", in.label, words.Cause(err)))
		}
	}
	if count := len(sourceRPMs); count > 0 {
		s.notes = append(s.notes, words.Plural(count, "Skipped %d source RPM: %s.", "Skipped %d source RPMs: %s.", count, words.List(sourceRPMs, mostNamed)))
	}
	if count := len(others); count > 0 {
		s.notes = append(s.notes, words.Plural(count, "Skipped %d other file: %s.", "Skipped %d other files: %s.", count, words.List(others, mostNamed)))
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
	report      Progress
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

// watch wraps open, so that the bytes read are added to the stage and to counted, and reading fails once the context ends.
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
