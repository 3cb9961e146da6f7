// Command draw gives a random site to the installer lab.
//
//	draw settings INSTALLER SEED   print the site's settings
//	draw lost INSTALLER SEED       read the names of a bundle's parts, one a line, and print those to remove
package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/gapready/gapready/internal/dev/randomsite"
)

func main() {
	if err := draw(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "draw:", err)
		os.Exit(2)
	}
}

func draw(args []string) error {
	if len(args) != 3 || args[0] != "settings" && args[0] != "lost" {
		return errors.New("usage: draw settings|lost INSTALLER SEED")
	}
	seed, err := strconv.Atoi(args[2])
	if err != nil {
		return fmt.Errorf("the seed %q is not a number", args[2])
	}
	site, err := randomsite.New(args[1], seed)
	if err != nil {
		return err
	}
	if args[0] == "settings" {
		fmt.Println(site)
		return nil
	}
	names := bufio.NewScanner(os.Stdin)
	for names.Scan() {
		if site.Lost(names.Text()) {
			fmt.Println(names.Text())
		}
	}
	return names.Err()
}
