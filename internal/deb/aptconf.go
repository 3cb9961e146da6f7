package deb

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// maxScopes is far deeper than any option lies.
const maxScopes = 32

// confToken is a quoted text, a comment, a sign or a word.
var confToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"[^"\n]*"|//.*|#.*|/\*(?s:.*?)\*/|[{};]|[^\s{};"#/]+`)
})

// parseConf adds the options in a file of apt's configuration, by their full names in lower case.
// It passes over lists and #include.
func parseConf(text string, options map[string]string) {
	var scopes, statement []string
	for _, token := range confToken().FindAllString(text, -1) {
		switch token[0] {
		case '/':
		case '#':
			if names, clears := strings.CutPrefix(token, "#clear "); clears {
				name, _, _ := strings.Cut(names, ";")
				delete(options, strings.ToLower(strings.TrimSpace(name)))
			}
		case '{':
			scopes, statement = append(scopes, strings.Join(statement[:min(len(statement), 1)], "")), nil
		case ';', '}':
			if len(statement) == 2 && len(scopes) < maxScopes {
				options[strings.ToLower(strings.Join(slices.Concat(scopes, statement[:1]), "::"))] = statement[1]
			}
			if statement = nil; token == "}" && len(scopes) > 0 {
				scopes = scopes[:len(scopes)-1]
			}
		default:
			statement = append(statement, strings.Trim(token, `"`))
		}
	}
}

func isOff(value string) bool {
	return slices.Contains([]string{"0", "no", "false", "off", "without", "disable"}, strings.ToLower(value))
}
