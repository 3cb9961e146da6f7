// Package run has the use cases, each a straight line of calls through the stages:
//
//	gather -> choose -> check -> report
//	               \-> repair -> change -> look again
package run

import (
	"context"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/report"
)

// maxRounds is one to clear up after an installer, and one for the repairs that had to wait for that.
const maxRounds = 2

// Progress shows long work. Each meter's add may be called from several goroutines.
type Progress struct {
	Bytes, Items func(title string, total int64) (add func(int64), finish func())
}

// Check looks once, and changes nothing. The report shows the links that fix would make.
func Check(ctx context.Context, options Options, progress Progress) (*report.Report, error) {
	options.findsNodes = true
	session, err := open(ctx, options, progress)
	if err != nil {
		return nil, err
	}
	defer session.close()
	seen, err := session.look(ctx)
	if err != nil {
		return nil, err
	}
	seen.report.SetChanges(append(session.previewCarried(seen), plan.Steps(seen.changes, plan.Planned)...))
	return seen.report, nil
}

// Fix looks, makes the changes, and reports what it then sees. With a report, the error is that of a change.
func Fix(ctx context.Context, options Options, progress Progress) (*report.Report, error) {
	release, err := options.Journal.holdForController()
	if err != nil {
		return nil, err
	}
	defer release()
	options.findsNodes = true
	session, err := open(ctx, options, progress)
	if err != nil {
		return nil, err
	}
	defer session.close()
	session.fixing = true
	seen, err := session.look(ctx)
	if err != nil {
		return nil, err
	}
	if options.repairsNodes() {
		return session.fixNodes(ctx, seen)
	}
	return session.fixHere(ctx, seen)
}

// fixHere makes the changes on this machine.
func (s *session) fixHere(ctx context.Context, seen snapshot) (*report.Report, error) {
	var steps []plan.Step
	var err error
	switch {
	case len(seen.changes) == 0 && s.carried == nil:
	case s.refuseWhileUnfinished(seen.report):
		steps = plan.Steps(seen.changes, plan.Planned)
	case s.options.Journal.DryRun:
		steps, err = preview(seen.changes)
		steps = append(s.previewCarried(seen), steps...)
	default:
		seen, steps, err = s.repair(ctx, seen)
	}
	if err == nil && s.pushes && seen.report.Refusals() == nil {
		seen, err = s.push(ctx, seen)
	}
	undo := s.options.Journal.UndoCommand(s.options.Program)
	if seen.report == nil {
		return nil, &Stopped{Cause: describeStop(ctx, err), Undo: undo}
	}
	seen.report.SetChanges(steps)
	seen.report.Undo = undo
	return seen.report, err
}

// Stopped is the error of a fix that made changes, and could not look again.
type Stopped struct {
	// Cause is only text, so that Ctrl-C does not hide how to undo the changes.
	Cause string
	Undo  string
}

func (s *Stopped) Error() string {
	return words.Sprintf("stopped before the second check (%v); `%s` undoes the changes", s.Cause, s.Undo)
}

// preview shows the changes as they would be made, with the folders that they need.
func preview(changes []plan.Change) ([]plan.Step, error) {
	prepared, err := change.Prepare(changes)
	if err != nil {
		return plan.Steps(changes, plan.Failed), err
	}
	return plan.Steps(prepared, plan.Planned), nil
}

// repair makes the changes and looks again, until none is left. What it returns is what it last saw, or nothing if it could not look.
func (s *session) repair(ctx context.Context, seen snapshot) (snapshot, []plan.Step, error) {
	journal, err := s.options.Journal.open()
	if err != nil {
		return seen, plan.Steps(seen.changes, plan.Failed), err
	}
	defer journal.Close()
	seen, steps, err := s.receive(ctx, journal, seen)
	if err != nil {
		return seen, steps, err
	}
	for round := 0; round < maxRounds && len(seen.changes) > 0; round++ {
		made, err := s.options.Journal.apply(ctx, journal, seen.changes, s.progress)
		steps = append(steps, made...)
		if err != nil {
			return seen, steps, err
		}
		if seen, err = s.lookAgain(ctx); err != nil {
			return snapshot{}, steps, err
		}
	}
	return seen, steps, nil
}

// lookAgain reads the nodes again only if one of them, this machine, may have changed.
func (s *session) lookAgain(ctx context.Context) (snapshot, error) {
	if s.options.repairsBesideNodes() {
		return s.lookAtNodesAgain(ctx)
	}
	return s.look(ctx)
}
