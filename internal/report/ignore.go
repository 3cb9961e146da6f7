package report

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
)

// Ignore selects findings that do not count for the verdict.
type Ignore struct {
	id      ID
	subject string
}

// ParseIgnore reads ID or ID:SUBJECT.
func ParseIgnore(text string) (Ignore, error) {
	id, subject, hasSubject := strings.Cut(text, ":")
	if !slices.Contains(IDs(), ID(id)) && ID(id) != OtherNodes {
		return Ignore{}, words.Errorf("there is no finding %q; the IDs are %s", id, strings.Trim(fmt.Sprint(IDs()), "[]"))
	}
	// An unset shell variable must not widen what is ignored.
	if hasSubject && subject == "" {
		return Ignore{}, words.Errorf("%q names no subject; write %s to ignore every such finding", text, id)
	}
	return Ignore{ID(id), subject}, nil
}

// matches reports whether the finding is selected. The last element of a subject that is a path matches too.
func (i Ignore) matches(f Finding) bool {
	return i.id == f.ID && slices.Contains([]string{"", f.Subject, path.Base(f.Subject)}, i.subject)
}

// IsIgnoredBy says whether ID or ID:SUBJECT means this finding, for one who must know before the report is finished.
func (f Finding) IsIgnoredBy(text string) bool {
	ignore, err := ParseIgnore(text)
	return err == nil && ignore.matches(f)
}
