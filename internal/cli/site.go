package cli

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/internal/run"
	"github.com/gapready/gapready/internal/site"
)

// runOnBundle writes the site file. What it says of that goes to stderr, since the file itself may go to stdout.
func (f *factsFlags) runOnBundle(ctx context.Context, env *environment) (int, error) {
	if f.name != "" {
		return exitUsage, words.Errorf("--name is for the facts of one node, so it cannot go with a bundle")
	}
	language := words.Spoken()
	words.Speak(words.English) // the file holds causes
	described, err := run.Site(ctx, f.options, env.progress())
	words.Speak(language)
	if err != nil {
		return exitUsage, err
	}
	var content bytes.Buffer
	if err := report.WriteJSON(&content, described); err != nil {
		return exitUnknown, err
	}
	if f.file == "" || f.file == "-" {
		_, err = content.WriteTo(env.stdout)
	} else if err = writeOutput(f.file, content.Bytes()); err == nil {
		printLines(env.stdout, []string{words.Sprintf("Wrote %s (%s). It holds no password.", f.file, words.Size(int64(content.Len()))), lackLine(described)})
		if len(described.Gaps)+len(described.Systems) > 0 {
			fetch := words.Command("gapready", "fetch", "--facts", filepath.Base(f.file), "-o", "extra.iso")
			printLines(env.stdout, []string{words.Sprintf("Copy the site file to a machine with internet access, and run: %s", fetch)})
		}
	}
	printLines(env.stderr, unknownLines(described))
	return exitOK, err
}

func lackLine(described *site.Site) string {
	needs := need.ToCarry(described.Gaps)
	images := len(slices.DeleteFunc(slices.Clone(needs), func(wanted need.Need) bool { return wanted.Kind != need.Image }))
	var systems []string
	for _, system := range described.Systems {
		systems = append(systems, system.Release.Name+" "+system.Release.Series+" "+system.Release.Arch)
	}
	if len(systems) == 0 {
		return words.Sprintf("To fetch: files %d, container images %d, no packages.", len(needs)-images, images)
	}
	return words.Sprintf("To fetch: files %d, container images %d, and packages for %s.", len(needs)-images, images, words.Commas(systems))
}

func unknownLines(described *site.Site) (lines []string) {
	if len(described.Unknown) > 0 {
		lines = append(lines, words.Sprintf("Warning: not everything could be read, so a second trip may be needed."))
	}
	for _, sentence := range described.Unknown {
		lines = append(lines, "  "+sentence)
	}
	return lines
}
