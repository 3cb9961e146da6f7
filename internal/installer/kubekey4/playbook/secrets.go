package playbook

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/secret"
)

var (
	secretName      = regexp.MustCompile(`(?i)passw|passphrase|secret|key_content|accesskey|accountkey`)
	secretInAddress = regexp.MustCompile(`^(?:\w+://)?[^/:\s]+:(\S+)@`)
)

// secretsIn adds the passwords and keys among some variables to a list.
func secretsIn(value any, secrets []string) []string {
	switch value := value.(type) {
	case Vars:
		for name, item := range value {
			switch item.(type) {
			case Vars, []any:
				secrets = secretsIn(item, secrets)
			case string, int, int64, float64:
				if text := textOf(item); text != "" && secretName.MatchString(name) {
					secrets = lists.AppendNew(secrets, text)
				} else if found := secretInAddress.FindStringSubmatch(text); found != nil {
					secrets = lists.AppendNew(secrets, found[1])
				}
			}
		}
	case []any:
		for _, item := range value {
			secrets = secretsIn(item, secrets)
		}
	}
	return secrets
}

// hideSecrets takes the passwords out of every message, since an error may quote any value.
func (e *evaluation) hideSecrets() {
	slices.SortFunc(e.secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, text := range e.secrets {
		hidden, quoted := secret.Text(text).String(), strconv.Quote(text)
		pairs = append(pairs, quoted[1:len(quoted)-1], hidden, text, hidden)
	}
	hide := strings.NewReplacer(pairs...)
	for i, event := range e.Events {
		if event.Kind == Refused || event.Kind == Failed || event.Kind == Undecided {
			e.Events[i].Text = hide.Replace(event.Text)
		}
	}
}
