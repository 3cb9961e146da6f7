package debfile

import (
	"errors"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/deb/deb822"
)

// Control is the fields of a control file, in order.
type Control []Field

// Field is one field. The later lines of its value keep the space that they start with.
type Field struct{ Name, Value string }

// Get returns a field's value, or "". Names are the same in any case.
func (c Control) Get(name string) string {
	for _, field := range c {
		if strings.EqualFold(field.Name, name) {
			return field.Value
		}
	}
	return ""
}

// String returns the stanza, without the fields that are empty.
func (c Control) String() string {
	var text strings.Builder
	for _, field := range c {
		if strings.HasPrefix(field.Value, "\n") {
			text.WriteString(field.Name + ":" + field.Value + "\n")
		} else if field.Value != "" {
			text.WriteString(field.Name + ": " + field.Value + "\n")
		}
	}
	return text.String()
}

// parseControl is strict, because a second stanza or a repeated field would say something else in an index.
func parseControl(text string) (Control, error) {
	var tidy []byte
	for line := range strings.Lines(strings.TrimSpace(text)) {
		line = strings.TrimRight(line, " \t\r\n")
		switch {
		case line == "":
			return nil, words.Errorf("the control file has a blank line")
		case strings.ContainsAny(line, "\x00\r"):
			return nil, words.Errorf("the control file is not text")
		}
		tidy = append(tidy, line+"\n"...)
	}
	var control Control
	err := deb822.Stanza{Text: tidy}.EachField(func(field deb822.Field) {
		value := strings.TrimLeft(strings.TrimSuffix(string(field.Raw), "\n"), " \t")
		control = append(control, Field{Name: string(field.Name), Value: value})
	})
	if bad, found := errors.AsType[*deb822.SyntaxError](err); found {
		return nil, notAField(bad.Text)
	}
	if err := control.check(); err != nil {
		return nil, err
	}
	return control, nil
}

func notAField(line string) error {
	return words.Errorf("the control file has a line that is not a field: %.40q", line)
}

func (c Control) check() error {
	seen := map[string]bool{}
	for _, field := range c {
		name := strings.ToLower(field.Name)
		switch {
		case name == "" || strings.ContainsAny(name, " \t"):
			return notAField(field.Name + ": " + field.Value)
		case seen[name]:
			return words.Errorf("the control file has the field %.40q twice", field.Name)
		}
		seen[name] = true
	}
	for _, name := range []string{"Package", "Version", "Architecture"} {
		if value := c.Get(name); value == "" || strings.ContainsAny(value, " \t\n") {
			return words.Errorf("the control file has no valid %s field", name)
		}
	}
	return nil
}
