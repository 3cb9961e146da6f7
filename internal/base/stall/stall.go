// Package stall gives up on a system call that does not return, as on a dead network mount or a silent pipe.
//
// Such a call cannot be cancelled, so it is left behind on its goroutine. A function that is passed in must
// therefore hand over what it found as its result, and write to nothing that its caller goes on using.
package stall

import (
	"context"
	"errors"
	"syscall"
	"time"

	"github.com/gapready/gapready/internal/base/words"
)

// Limit is how long a filesystem may take over one answer.
const Limit = 10 * time.Second

// Error is the cause when a call was given up, after that long.
type Error time.Duration

func (e Error) Error() string { return words.Sprintf("no answer within %s", time.Duration(e)) }

// Is reports whether an error came of giving up.
func Is(err error) bool {
	_, stalled := errors.AsType[Error](err)
	return stalled
}

// Do runs a short look, and gives up on it after Limit or when ctx ends.
func Do[T any](ctx context.Context, look func() (T, error)) (T, error) {
	return Within(ctx, Limit, look)
}

// Within is Do with a limit of the caller's.
func Within[T any](ctx context.Context, limit time.Duration, look func() (T, error)) (T, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, Error(limit))
	defer cancel()
	return until(ctx, look)
}

// While runs work that may take any time, for as long as the filesystem of a path still answers.
func While[T any](ctx context.Context, path string, work func() (T, error)) (T, error) {
	return whileAnswering(ctx, func() error { return syscall.Statfs(path, new(syscall.Statfs_t)) }, work)
}

func whileAnswering[T any](ctx context.Context, ask func() error, work func() (T, error)) (T, error) {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	go func() {
		_, err := watchWith(ctx, func() (string, error) {
			return Do(ctx, func() (string, error) {
				_ = ask() // any answer will do
				return "", nil
			})
		})
		giveUp(err)
	}()
	return until(ctx, work)
}

func until[T any](ctx context.Context, work func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		value, err := work()
		done <- outcome{value, err}
	}()
	select {
	case result := <-done:
		return result.value, result.err
	case <-ctx.Done():
	}
	var none T
	if cause := context.Cause(ctx); Is(cause) || errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return none, cause
	}
	return none, ctx.Err()
}
