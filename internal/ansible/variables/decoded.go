package variables

import (
	"encoding/json"
	"fmt"
)

// unknowable stands for a value that only Ansible can read. As Jinja that is no reference, it ends an expansion.
const unknowable = "{# #}"

// From makes a set of variables that were decoded from YAML or JSON.
func From(decoded map[string]any) Set {
	set := make(Set, len(decoded))
	for name, value := range decoded {
		set[name] = textOf(value)
	}
	return set
}

func textOf(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case []any:
		return collection(value, len(value))
	case map[string]any:
		// These are how ansible-inventory prints the tags !vault and !unsafe.
		if _, encrypted := value["__ansible_vault"]; encrypted {
			return unknowable
		}
		if plain, unsafe := value["__ansible_unsafe"].(string); unsafe {
			return plain
		}
		return collection(value, len(value))
	}
	return fmt.Sprint(value)
}

// collection is empty for a list or map that is, so that it counts as not set.
func collection(value any, length int) string {
	if length == 0 {
		return ""
	}
	text, err := json.Marshal(value)
	if err != nil {
		return unknowable
	}
	return string(text)
}
