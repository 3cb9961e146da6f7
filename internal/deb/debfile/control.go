package debfile

import (
	"errors"
	"fmt"
	"strings"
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
	var fields [][]string // each is a name and its lines
	seen := map[string]bool{}
	for line := range strings.Lines(strings.TrimSpace(text)) {
		line = strings.TrimRight(line, " \t\r\n")
		name, value, found := strings.Cut(line, ":")
		switch {
		case line == "":
			return nil, errors.New("the control file has a blank line")
		case strings.ContainsAny(line, "\x00\r"):
			return nil, errors.New("the control file is not text")
		case line[0] == '#':
		case (line[0] == ' ' || line[0] == '\t') && len(fields) > 0:
			fields[len(fields)-1] = append(fields[len(fields)-1], line)
		case !found || name == "" || strings.ContainsAny(name, " \t"):
			return nil, fmt.Errorf("the control file has a line that is not a field: %.40q", line)
		case seen[strings.ToLower(name)]:
			return nil, fmt.Errorf("the control file has the field %.40q twice", name)
		default:
			seen[strings.ToLower(name)] = true
			fields = append(fields, []string{name, strings.TrimLeft(value, " \t")})
		}
	}
	control := make(Control, len(fields))
	for i, field := range fields {
		control[i] = Field{field[0], strings.Join(field[1:], "\n")}
	}
	for _, name := range []string{"Package", "Version", "Architecture"} {
		if value := control.Get(name); value == "" || strings.ContainsAny(value, " \t\n") {
			return nil, fmt.Errorf("the control file has no valid %s field", name)
		}
	}
	return control, nil
}
