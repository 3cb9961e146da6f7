package variables

import "testing"

func TestValue(t *testing.T) {
	inventory := From(map[string]any{
		"files_repo": "http://{{host}}:8080", "host": "10.0.0.5", "github_url": "{{ files_repo }}/github.com",
		"loop": "{{ loop }}", "twice": "{{ twice }}{{ twice }}", "on": true, "none": nil, "empty": []any{},
		"secret": map[string]any{"__ansible_vault": "$ANSIBLE_VAULT;1.1"}, "command": "a{{ lookup('pipe', 'id') }}",
	})
	defaults := Set{"github_url": "https://github.com", "runc": "{{ github_url }}/v{{ version | trim }}", "helm": "{{ helm_url }}/x"}
	for name, want := range map[string]Value{
		"files_repo": {Text: "http://10.0.0.5:8080", Whole: true, Origin: "files_repo"},
		"runc":       {Text: "http://10.0.0.5:8080/github.com/v", Origin: "files_repo"},
		"helm":       {Origin: "helm", Undefined: "helm_url"},
		"loop":       {Origin: "loop"},
		"twice":      {Origin: "twice"},
		"secret":     {Origin: "secret"},
		"command":    {Text: "a", Origin: "command"},
		"on":         {Text: "true", Whole: true, Origin: "on"},
		"none":       {Whole: true, Origin: "none"},
		"empty":      {Whole: true, Origin: "empty"},
	} {
		if got := (Layers{inventory, defaults}).Value(name); got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}
