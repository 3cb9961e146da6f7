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
	folder := args[0]
	seconds, err := strconv.ParseInt(args[1], 10, 64)
	if err != nil {
		return err
	}
	date := time.Unix(seconds, 0).UTC().Format(time.DateOnly)
	return errors.Join(
		os.MkdirAll(folder, 0o755),
		os.WriteFile(filepath.Join(folder, "gapready.1"), []byte(cli.ManPage(date)), 0o644),
		os.WriteFile(filepath.Join(folder, "gapready.bash"), []byte(cli.BashCompletion()), 0o644),
		os.WriteFile(filepath.Join(folder, "_gapready"), []byte(cli.ZshCompletion()), 0o644),
	)
}
