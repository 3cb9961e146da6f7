package change

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"syscall"
	"testing"
)

// The tracer follows only the first thread of a child.
func init() { runtime.LockOSThread() }

// TestMain also serves as the child that the crash tests stop: "child apply|undo SITE SCENARIO".
func TestMain(m *testing.M) {
	syscall.Umask(0o022)
	if len(os.Args) != 5 || os.Args[1] != "child" {
		if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
			panic(err)
		}
		os.Exit(m.Run())
	}
	var err error
	if s := site(os.Args[3]); os.Args[2] == "apply" {
		_, err = s.apply(context.Background(), scenarioNamed(os.Args[4]).changes(s)...)
	} else {
		_, err = s.undo(context.Background())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(4)
	}
}
