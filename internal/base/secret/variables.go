package secret

import (
	"regexp"
	"strings"
)

// mayHoldSecret matches the words that secret variables have in their names, and an address with a user or a query.
var mayHoldSecret = regexp.MustCompile(`(?i)pass|pwd|secret|token|key|auth|credential|:[^/\s]*@|\?\w+=`)

// HideInVariables returns a value of Ansible's --extra-vars as it may be printed: a placeholder, if it may hold a secret.
func HideInVariables(value string) string {
	if strings.HasPrefix(value, "@") || !mayHoldSecret.MatchString(value) {
		return value
	}
	return "YOUR_SECRET_VARS"
}
