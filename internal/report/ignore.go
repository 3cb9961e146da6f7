package report

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Ignore keeps findings from deciding the verdict.
type Ignore struct {
	id      ID
	subject string
}

// ParseIgnore reads ID or ID:SUBJECT.
func ParseIgnore(text string) (Ignore, error) {
	id, subject, hasSubject := strings.Cut(text, ":")
	if !slices.Contains(IDs(), ID(id)) {
		return Ignore{}, fmt.Errorf("there is no finding %q; the IDs are %s", id, strings.Trim(fmt.Sprint(IDs()), "[]"))
	}
	// An unset shell variable must not widen what is ignored.
	if hasSubject && subject == "" {
		return Ignore{}, fmt.Errorf("%q names no subject; write %s to ignore every such finding", text, id)
	}
	return Ignore{ID(id), subject}, nil
}

// matches also takes the last element of a subject that is a path.
func (i Ignore) matches(f Finding) bool {
	return i.id == f.ID && (i.subject == "" || i.subject == f.Subject || i.subject == path.Base(f.Subject))
}
