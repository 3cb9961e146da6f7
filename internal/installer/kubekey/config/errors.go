package config

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
)

// yamlError is an error of the YAML library. It may quote a password, so only explain may word it.
type yamlError struct{ error }

var (
	errorLinePattern = regexp.MustCompile(`^yaml: (?:unmarshal errors:\s+)?line (\d+): (.*)`)
	duplicatePattern = regexp.MustCompile(`^mapping key "([\w.-]+)" already defined at line (\d+)`)
	// oddSpacePattern matches a line that has a tab, a non-breaking or a full-width space where YAML needs a plain one.
	oddSpacePattern = regexp.MustCompile(`^[ -]*(\t\s*[^\s#]|([\w.-]+: *)?[\x{a0}\x{3000}])`)
)

// explain gives the cause and the line of a YAML error, and nothing of the values there.
func explain(err error, text string) error {
	if _, isYAML := errors.AsType[yamlError](err); !isYAML {
		return err
	}
	match := errorLinePattern.FindStringSubmatch(err.Error())
	if match == nil {
		return words.Errorf("it is not valid YAML; put a password with punctuation in quotes")
	}
	lines := strings.Split(text, "\n")
	number, _ := strconv.Atoi(match[1])
	number = max(min(number, len(lines)), 1)
	if duplicate := duplicatePattern.FindStringSubmatch(match[2]); duplicate != nil {
		return words.Errorf("line %d: the key %s is given twice; the first is on line %s", number, duplicate[1], duplicate[2])
	}
	// The library often blames the line on which the enclosing block starts.
	for i := max(number-2, 0); i < len(lines); i++ {
		if oddSpacePattern.MatchString(lines[i]) {
			return words.Errorf("line %d has a tab, a non-breaking space or a full-width space; YAML needs plain spaces", i+1)
		}
	}
	switch {
	case strings.Contains(strings.ToLower(lines[number-1]), "password"):
		return words.Errorf("line %d is not the YAML that KubeKey expects; put a password with punctuation in quotes", number)
	case strings.HasPrefix(match[2], "cannot unmarshal"):
		return words.Errorf("line %d has the wrong kind of value (list, map or single value) for KubeKey", number)
	}
	return words.Errorf("line %d, or one soon after it, is not valid YAML: %s", number, match[2])
}
