// Command dist writes the man page and the completion scripts for make install and make dist.
//
//	go run ./internal/dev/dist FOLDER SECONDS-SINCE-1970
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gapready/gapready/internal/cli"
)

func main() {
	if err := write(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func write(args []string) error {
	if len(args) != 2 {
		return errors.New("usage: dist FOLDER SECONDS-SINCE-1970")
	}
	seconds, err := strconv.ParseInt(args[1], 10, 64)
	return errors.Join(err,
		os.MkdirAll(args[0], 0o755),
		os.WriteFile(filepath.Join(args[0], "gapready.1"), []byte(cli.ManPage(time.Unix(seconds, 0).UTC().Format(time.DateOnly))), 0o644),
		os.WriteFile(filepath.Join(args[0], "gapready.bash"), []byte(cli.BashCompletion()), 0o644),
		os.WriteFile(filepath.Join(args[0], "_gapready"), []byte(cli.ZshCompletion()), 0o644),
	)
}
