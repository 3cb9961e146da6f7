package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/fetch"
	"github.com/gapready/gapready/internal/run"
	"github.com/gapready/gapready/internal/site"
)

// runTrip is fetch for a site file or a bundle: it brings only what is missing.
func runTrip(ctx context.Context, env *environment, lacking *site.Site, options run.FetchOptions) (int, error) {
	printLines(env.stderr, unknownLines(lacking))
	trip, err := run.Carry(ctx, lacking, options, env.progress())
	_, isInput := errors.AsType[fetch.InputError](err)
	switch {
	case isInput:
		return exitUsage, err
	case err != nil && !errors.Is(err, fetch.ErrGapsLeft):
		if trip.Kept != "" {
			printLines(env.stdout, []string{words.Sprintf("The downloads are kept in %s. Run the command again to continue.", trip.Kept)})
		}
		return exitRefused, err
	}
	printLines(env.stdout, broughtLines(trip, options.Fetch.DryRun))
	printLines(env.stdout, leftLines(trip))
	printLines(env.stdout, closingLines(trip, options))
	if left := trip.Left(); len(left) > 0 {
		return exitNotReady, words.Errorf("still missing on the site: %s", words.List(left, 3))
	}
	return exitOK, nil
}

func broughtLines(trip *fetch.Trip, withAddresses bool) (lines []string) {
	for _, outcome := range trip.Systems {
		lines = append(lines, outcome.Notes...)
		if outcome.Err == nil && len(outcome.Failures) == 0 {
			lines = append(lines, addedLines(outcome, withAddresses)...)
		}
	}
	var items []string
	var total int64
	for _, item := range trip.Items {
		if item.Err != nil {
			continue
		}
		size := words.Size(item.Size)
		if item.Size == 0 {
			size = words.Sprintf("size unknown")
		}
		items, total = append(items, fmt.Sprintf("  %s  %s  %s", item, size, item.Address)), total+item.Size
	}
	if len(items) > 0 {
		lines = append(lines, words.Sprintf("Files and container images: %d, at most %s:", len(items), words.Size(total)))
	}
	return append(lines, items...)
}

func leftLines(trip *fetch.Trip) (lines []string) {
	if len(trip.Left()) > 0 {
		lines = append(lines, words.Sprintf("Still missing:"))
	}
	for _, outcome := range trip.Systems {
		causes := failureLines(outcome)
		if failed, isDownload := errors.AsType[*fetch.DownloadError](outcome.Err); isDownload {
			for _, failure := range failed.Failures {
				causes = append(causes, failure.Error())
			}
		} else if outcome.Err != nil {
			causes = append(causes, outcome.Err.Error())
		}
		for _, cause := range causes {
			lines = append(lines, "  "+cause)
		}
	}
	for _, item := range trip.Items {
		switch {
		case item.Err == nil:
		case item.Address == "":
			lines = append(lines, "  "+words.Sprintf("%s: %v", item, item.Err))
		default:
			lines = append(lines, "  "+words.Sprintf("%s from %s: %v", item, item.Address, item.Err))
		}
	}
	return lines
}

func closingLines(trip *fetch.Trip, options run.FetchOptions) (lines []string) {
	output := options.Fetch.Output
	isLeft := len(trip.Left()) > 0
	switch {
	case options.Fetch.DryRun:
		return []string{words.Sprintf("A dry run writes no ISO, and reads only the indexes.")}
	case trip.Finished:
		lines = []string{words.Sprintf("%s is complete already.", output)}
	case trip.Written.Size > 0 && isLeft:
		lines = []string{words.Sprintf("Wrote %s (%s) with what was downloaded. Run the command again to retry the rest; nothing is downloaded twice.", output, words.Size(trip.Written.Size))}
	case trip.Written.Size > 0:
		lines = []string{words.Sprintf("Wrote %s (%s). Every checksum matches.", output, words.Size(trip.Written.Size))}
	case isLeft:
		return nil
	default:
		return []string{words.Sprintf("There is nothing to put in %s, so it was not written.", output)}
	}
	fix := words.Command("gapready", "fix", "--iso", filepath.Base(output))
	return append(lines, words.Sprintf("Copy the ISO into the bundle, and run the command that check printed there, such as: %s", fix))
}
