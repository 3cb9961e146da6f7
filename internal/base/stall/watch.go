package stall

import (
	"context"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"
)

// Probe returns the first path whose filesystem gives no answer within Limit. A path need not exist.
// It asks with statfs, which NFS, CIFS and FUSE do not answer from a cache.
func Probe(ctx context.Context, paths []string) (string, error) {
	var asking atomic.Pointer[string]
	_, err := Do(ctx, func() (struct{}, error) {
		for _, path := range paths {
			asking.Store(&path)
			for dir := path; syscall.Statfs(dir, new(syscall.Statfs_t)) != nil && dir != filepath.Dir(dir); {
				dir = filepath.Dir(dir)
			}
		}
		return struct{}{}, nil
	})
	if path := asking.Load(); err != nil && path != nil {
		return *path, err
	}
	return "", err
}

// Watch repeats Probe every second, until a path gives no answer or ctx ends.
func Watch(ctx context.Context, paths []string) (string, error) {
	return watchWith(ctx, func() (string, error) { return Probe(ctx, paths) })
}

func watchWith(ctx context.Context, probe func() (string, error)) (string, error) {
	for {
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(time.Second):
		}
		if path, err := probe(); err != nil {
			return path, err
		}
	}
}
