package cli

import (
	"encoding/json"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
)

// outputKind is what a command writes with -o. An output replaces only an earlier one of its kind.
type outputKind int

const (
	notAnOutput outputKind = iota
	reportOutput
	factsOutput
)

// textSignature ends a text report in a file, so that a later run knows the file for its own.
const textSignature = "-- gapready report\n"

// reportForms match a report that is not JSON.
var reportForms = []*regexp.Regexp{
	regexp.MustCompile(`(?m)^` + textSignature + `\z`),
	// Before 0.3.0, only its heading told a text report.
	regexp.MustCompile(`\A.+ {4}(bundle: |no bundle, profile: |离线包：|无离线包，)`),
	regexp.MustCompile(`\Aschema: \d+\nversion: .*\nverdict: `),
	regexp.MustCompile(`(?s)\A<!DOCTYPE html>.*<title>[^<]* gapready</title>`),
}

func kindOf(content []byte) outputKind {
	text, _ := textfile.Decode(content)
	text = strings.ReplaceAll(text, "\r\n", "\n")
	var fields struct {
		Schema, Verdict, Findings, OS json.RawMessage
		Site                          json.RawMessage `json:"site_format"`
	}
	if json.Unmarshal([]byte(text), &fields) == nil {
		switch {
		case fields.Schema != nil && fields.Verdict != nil && fields.Findings != nil:
			return reportOutput
		case fields.Schema != nil && fields.OS != nil, fields.Site != nil:
			return factsOutput
		}
	}
	for _, form := range reportForms {
		if form.MatchString(text) {
			return reportOutput
		}
	}
	return notAnOutput
}

// checkReplaceable refuses a file, also behind a link, that holds anything but an earlier output of that kind.
func checkReplaceable(file string, kind outputKind) error {
	info, err := os.Stat(file)
	switch {
	case err != nil:
		return nil //nolint:nilerr // nothing is there to lose, and the write reports any other cause
	case info.Mode().Type() == fs.ModeDevice:
		return words.Errorf("cannot write %s: it is a disk", file)
	case !info.Mode().IsRegular() || info.Size() == 0:
		return nil
	case info.Size() <= facts.MaxFileSize:
		content, err := readWhole(file)
		if err != nil {
			return words.Errorf("cannot tell whether %s is an earlier output: %w", file, words.Cause(err))
		}
		if kind != notAnOutput && kindOf(content) == kind {
			return nil
		}
	}
	if kind == factsOutput {
		return words.Errorf("%s exists and is not an earlier facts file, so it is not replaced; give -o another name", file)
	}
	return words.Errorf("%s exists and is not an earlier report, so it is not replaced; give -o another name", file)
}

func readWhole(name string) ([]byte, error) {
	file, err := rootfs.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return textfile.ReadAll(file, facts.MaxFileSize)
}
