// Package rig holds what the tests of several packages share. The product never imports it.
package rig

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	_ "github.com/gapready/gapready/internal/dev/offline" // keeps the tests off the network
)

// Source returns a path in the project's checkout.
func Source(elem ...string) string {
	return filepath.Join(append([]string{checkout}, elem...)...)
}

// checkout is the folder with go.mod, above the one in which the test was started.
var checkout = func() string {
	dir, _ := os.Getwd()
	for filepath.Dir(dir) != dir {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}()

// Corpus returns a path in the folder of public data that GAPREADY_CORPUS names, or skips the test.
func Corpus(t testing.TB, elem ...string) string {
	t.Helper()
	dir := os.Getenv("GAPREADY_CORPUS")
	if dir == "" {
		t.Skip("GAPREADY_CORPUS is not set, and this test reads public data that is not part of the project")
	}
	return filepath.Join(append([]string{dir}, elem...)...)
}

// CondaBin returns the bin folder of an environment that install-tools made, or fails the test.
func CondaBin(t testing.TB, environment string) string {
	t.Helper()
	return Installed(t, filepath.Join(environment, "bin"))
}

// Installed returns the path of a folder that install-tools made, or fails the test.
func Installed(t testing.TB, name string) string {
	t.Helper()
	tools := os.Getenv("GAPREADY_TOOLS")
	if tools == "" {
		cache, err := os.UserCacheDir()
		Must(t, err)
		tools = filepath.Join(cache, "gapready", "tools")
	}
	folder := filepath.Join(tools, name)
	if _, err := os.Stat(folder); err != nil {
		t.Fatalf("%v; `make test-real` installs it", err)
	}
	return folder
}

// Must stops the test on an error in its setup.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Result is how a program ended.
type Result struct {
	Stdout, Stderr string
	Exit           int
}

// Try runs a program that may fail. One that cannot be started fails the test.
func Try(t testing.TB, cmd *exec.Cmd) Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			t.Fatalf("cannot run %s: %v", cmd, err)
		}
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Output runs a program that must succeed and returns what it printed.
func Output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	result := Try(t, cmd)
	if result.Exit != 0 {
		t.Fatalf("%s: exit status %d\n%s%s", cmd, result.Exit, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// Run is Output for a command that needs no folder or environment of its own.
func Run(t testing.TB, name string, args ...string) string {
	t.Helper()
	return Output(t, exec.Command(name, args...))
}

// Kernel runs a bash script as root under a real kernel with iso9660, where nothing that it writes lasts.
// The script stops at its first failing command, and that fails the test. gapready is on its PATH.
func Kernel(t testing.TB, script string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "script")
	prelude := "set -euxo pipefail\nPATH='" + filepath.Dir(Binary(t)) + "':$PATH\n"
	Must(t, os.WriteFile(file, []byte(prelude+script), 0o644))
	return Run(t, Source("testdata", "rigs", "with-kernel"), file)
}

// Binary returns the path of gapready, built from this checkout.
func Binary(t testing.TB) string {
	t.Helper()
	binary, err := buildOnce()
	Must(t, err)
	return binary
}

var buildOnce = sync.OnceValues(func() (string, error) {
	dir := Source("build", "test")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	// Test packages run side by side and share the binary.
	lock, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	binary := filepath.Join(dir, "gapready")
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "./cmd/gapready")
	build.Dir, build.Env = Source(), append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return "", errors.Join(err, errors.New(strings.TrimSpace(string(output))))
	}
	return binary, nil
})
