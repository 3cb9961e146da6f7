package cli

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sys/unix"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/report"
)

// format is one form of the report.
type format struct {
	name       string
	extensions []string
	// forPrograms makes the whole run English, since a message is worded where its cause is met.
	forPrograms bool
	write       func(*report.Report, io.Writer) error
}

func formats() []format {
	return []format{
		{"text", []string{".txt", ".text", ".log"}, false, func(r *report.Report, w io.Writer) error {
			terminal, _ := terminalOf(w)
			return r.WriteText(w, terminal)
		}},
		{"json", []string{".json"}, true, func(r *report.Report, w io.Writer) error { return report.WriteJSON(w, r) }},
		{"yaml", []string{".yaml", ".yml"}, true, (*report.Report).WriteYAML},
		{"html", []string{".html", ".htm"}, false, (*report.Report).WriteHTML},
	}
}

func formatNames() []string {
	var names []string
	for _, f := range formats() {
		names = append(names, f.name)
	}
	return names
}

// output is the flags of every command that ends in a report.
type output struct {
	formatName, file string
	ignore           []string

	format  format
	ignores []report.Ignore
	time    time.Time
}

func (o *output) define(flags *pflag.FlagSet) {
	flags.StringArrayVar(&o.ignore, "ignore", nil, words.Sprintf("ignore the finding `ID[:SUBJECT]`: report it, but leave it out of the verdict (repeatable)"))
	flags.StringVar(&o.formatName, "format", "", words.Sprintf("the report's `FORMAT`: %s (default text)", strings.Join(formatNames(), ", ")))
	flags.StringVarP(&o.file, "output", "o", "", words.Sprintf("write the report to `FILE`, in the format of its extension, and the text summary to the terminal"))
}

// validate runs before any work, so that a change is never made whose report cannot be written.
func (o *output) validate(env *environment) error {
	for _, text := range o.ignore {
		ignore, err := report.ParseIgnore(text)
		if err != nil {
			return words.Errorf("--ignore: %w", err)
		}
		o.ignores = append(o.ignores, ignore)
	}
	if o.file == "-" {
		o.file = ""
	}
	var err error
	if o.format, err = o.chooseFormat(); err != nil {
		return err
	}
	if o.format.forPrograms {
		words.Speak(words.English)
		env.lang = ""
	}
	if o.format.name == "html" {
		if o.time, err = reportTime(); err != nil {
			return err
		}
	}
	// A report for a script or a colleague reads the same wherever the binary lay.
	if o.format.name != "text" && filepath.IsAbs(env.program) {
		env.program = "gapready"
	}
	if o.file == "" {
		return nil
	}
	return cmp.Or(checkWritable(o.file), checkReplaceable(o.file, reportOutput))
}

// reportTime is now, unless SOURCE_DATE_EPOCH asks for a page that can be made again byte for byte.
func reportTime() (time.Time, error) {
	epoch := os.Getenv("SOURCE_DATE_EPOCH")
	if epoch == "" {
		return time.Now(), nil
	}
	seconds, err := strconv.ParseInt(epoch, 10, 64)
	if err != nil {
		return time.Time{}, words.Errorf("SOURCE_DATE_EPOCH must be a number of seconds, not %q", epoch)
	}
	return time.Unix(seconds, 0).UTC(), nil
}

// chooseFormat returns the format that --format names, or else that of the file's extension.
func (o *output) chooseFormat() (format, error) {
	if o.formatName == "" && o.file == "" {
		return formats()[0], nil
	}
	extension := strings.ToLower(filepath.Ext(o.file))
	for _, f := range formats() {
		if f.name == o.formatName || (o.formatName == "" && slices.Contains(f.extensions, extension)) {
			return f, nil
		}
	}
	choices := strings.Join(formatNames(), ", ")
	if o.formatName != "" {
		return format{}, words.Errorf("unknown format %q; the formats are %s", o.formatName, choices)
	}
	return format{}, words.Errorf("cannot tell a format from the name %s; give --format (%s)", o.file, choices)
}

// finish sets the verdicts, writes the report and returns its exit code.
func (o *output) finish(env *environment, r *report.Report) (int, error) {
	r.Version = version
	r.Time = o.time
	r.Finish(o.ignores)
	if err := o.write(env, r); err != nil {
		return exitUsage, err
	}
	switch {
	case r.Verdict == report.NotReady:
		return exitNotReady, nil
	case r.Verdict == report.Incomplete && r.Strict:
		return exitUnknown, nil
	}
	return exitOK, nil
}

// finishChanging is finish for a command that makes changes. The refusal is why one was not made, or nil.
func (o *output) finishChanging(env *environment, r *report.Report, refusal error) (int, error) {
	code, err := o.finish(env, r)
	var unreported error
	if err != nil {
		unreported = unreportedChanges(r)
	}
	if refusal != nil || unreported != nil {
		code = exitRefused
	}
	return code, errors.Join(refusal, err, unreported)
}

func (o *output) write(env *environment, r *report.Report) error {
	if o.file == "" {
		return o.format.write(r, env.stdout)
	}
	var content bytes.Buffer
	if err := o.format.write(r, &content); err != nil {
		return err
	}
	if o.format.name == "text" {
		content.WriteString(textSignature)
	}
	return errors.Join(writeOutput(o.file, content.Bytes()), formats()[0].write(r, env.stdout))
}

func checkWritable(file string) error {
	info, err := os.Stat(file)
	switch {
	case err != nil:
		err = unix.Access(filepath.Dir(file)+"/", unix.W_OK)
	case info.IsDir():
		err = unix.EISDIR
	default:
		err = unix.Access(file, unix.W_OK)
	}
	if err != nil {
		return words.Errorf("cannot write %s: %w", file, err)
	}
	return nil
}

// writeOutput replaces an earlier output whole or not at all. A link, pipe or device is written through, as a shell would.
func writeOutput(file string, content []byte) error {
	if err := checkReplaceable(file, kindOf(content)); err != nil {
		return err
	}
	info, err := os.Lstat(file)
	switch {
	case err != nil:
		if err = os.WriteFile(file, content, 0o666); err != nil {
			os.Remove(file)
		}
	case info.Mode().IsRegular() && unix.Access(filepath.Dir(file), unix.W_OK) == nil:
		err = rootfs.WriteFile(file, content, info.Mode().Perm())
	default:
		err = os.WriteFile(file, content, 0o666)
	}
	if err != nil {
		return words.Errorf("cannot write %s: %w", file, words.Cause(err))
	}
	return nil
}
