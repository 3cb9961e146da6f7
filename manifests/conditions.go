package manifests

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/repo/identity"
)

// Conditions must all hold. Each is "KEY is" and one of set, unset, true and false; or KEY, one of = != >= <, and a value.
// = and != take several values with | between them; >= and < compare the numbers in a version.
type Conditions []string

var conditionPattern = regexp.MustCompile(`^[\w.-]+ (?:is (?:set|unset|true|false)|(?:=|!=|>=|<) \S+)$`)

func checkCondition(value string) error {
	if !conditionPattern.MatchString(value) {
		return words.Errorf("expected KEY is set, unset, true or false, or KEY, one of = != >= < and a value, found %q", value)
	}
	return nil
}

var assignmentPattern = regexp.MustCompile(`^[\w.-]+=`)

func checkAssignment(value string) error {
	if !assignmentPattern.MatchString(value) {
		return words.Errorf("expected KEY=VALUE, found %q", value)
	}
	return checkLine(value)
}

func keyOf(condition string) string {
	key, _, _ := strings.Cut(condition, " ")
	return key
}

// holds takes the value of the condition's key.
func holds(condition, value string) bool {
	_, test, _ := strings.Cut(condition, " ")
	switch test {
	case "is set":
		return value != ""
	case "is unset":
		return value == ""
	case "is true":
		return IsTrue(value)
	case "is false":
		return !IsTrue(value)
	}
	operator, operand, _ := strings.Cut(test, " ")
	switch operator {
	case "=":
		return slices.Contains(strings.Split(operand, "|"), value)
	case "!=":
		return !slices.Contains(strings.Split(operand, "|"), value)
	case ">=":
		return value != "" && identity.Compare(value, operand) >= 0
	case "<":
		return value != "" && identity.Compare(value, operand) < 0
	}
	return false
}

// IsTrue reads the value of a variable as a condition does.
func IsTrue(value string) bool {
	return !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(value))
}
