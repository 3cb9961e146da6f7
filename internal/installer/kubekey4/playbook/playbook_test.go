package playbook_test

import (
	"fmt"
	"io/fs"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"

	_ "github.com/gapready/gapready/internal/dev/offline"
	"github.com/gapready/gapready/internal/installer/kubekey4/playbook"
)

type disk map[string]string

func (d disk) Exists(path string) bool { return d[path] != "" }

func (d disk) Read(path string) (string, error) {
	if !d.Exists(path) {
		return "", fs.ErrNotExist
	}
	return d[path], nil
}

func parse(t *testing.T, text string) (vars playbook.Vars) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &vars); err != nil {
		t.Fatal(err)
	}
	return vars
}

// input has one role with these tasks and defaults, for the hosts of the group "nodes".
func input(t *testing.T, tasks, defaults string) playbook.Input {
	return playbook.Input{
		Playbook: "playbooks/site.yaml",
		Files: map[string]string{
			"playbooks/site.yaml":        "- {hosts: [nodes], roles: [r]}",
			"roles/r/tasks/main.yaml":    tasks,
			"roles/r/defaults/main.yaml": defaults,
		},
		Inventory: parse(t, "{hosts: {a: {}}, groups: {nodes: {hosts: [a]}}}"),
		Disk:      disk{"/data/here": "x: 5"},
		Answer: func(_ string, command playbook.Command) *playbook.Output {
			return map[string]*playbook.Output{"known": {Stdout: "yes"}}[command.Text]
		},
	}
}

// summary has a line for each event. The text of an error is left out.
func summary(result *playbook.Result) (lines []string) {
	for _, event := range result.Events {
		if event.Kind == playbook.Failed || event.Kind == playbook.Undecided {
			event.Text = ""
		}
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprint(event.Kind, " ", event.Hosts, " ", event.Path, " ", event.Text)), " "))
	}
	return lines
}

func TestTasks(t *testing.T) {
	tests := []struct {
		name, tasks, defaults, config string
		files                         map[string]string
		want                          []string
	}{
		{
			name: "a failed assertion has kk's words, and the evaluation goes on", config: "n: 2",
			tasks: `[{assert: {that: "eq (mod .n 2) 1", fail_msg: "{{ .n }} is even"}}, {copy: {src: /f, dest: /g}}]`,
			want:  []string{"refused [a] 2 is even", "opens [a] /f"},
		},
		{
			name:  "a condition holds only if its whole output is true",
			tasks: `[{when: '{{ "TRUE" }}', command: one}, {when: '{{ true }} ', command: two}, {when: '1', command: three}]`,
			want:  []string{"runs [a] one"},
		},
		{
			name: "a value is rendered once, and sees the config", defaults: `{a: 1, b: "{{ .a }}"}`, config: "a: 2",
			tasks: `[{set_fact: {a: 3}}, {command: "{{ .a }} {{ .b }}"}]`, want: []string{"runs [a] 2 2"},
		},
		{name: "the config is not rendered", config: `a: "{{ 1 }}"`, tasks: `[{command: "{{ .a }}"}]`, want: []string{"runs [a] {{ 1 }}"}},
		{
			name: "maps merge and lists replace", defaults: "m: {a: 1, l: [1, 2]}", config: "m: {l: [3]}",
			tasks: `[{command: "{{ .m.a }} {{ .m.l }}"}]`, want: []string{"runs [a] 1 [3]"},
		},
		{name: "output that is JSON becomes that value", defaults: `l: "{{ list 1 2 | toJson }}"`, tasks: `[{command: "{{ len .l }}"}]`, want: []string{"runs [a] 2"}},
		{
			name:  "the keys of set_fact go in alphabetical order",
			tasks: `[{set_fact: {z: "{{ .b }}", b: x}}, {command: "{{ .z }}"}]`, want: []string{"runs [a] x"},
		},
		{
			name: "defaults load in the order of their files, even when the role is skipped",
			files: map[string]string{
				"roles/r/meta/main.yaml":       "dependencies: [{role: s, when: 'false'}]",
				"roles/s/defaults/main/1.yaml": "a: 1", "roles/s/defaults/main/2.yaml": `b: "{{ .a }}"`, "roles/s/tasks/main.yaml": "[{command: no}]",
			},
			tasks: `[{command: "{{ .b }}"}]`, want: []string{"runs [a] 1"},
		},
		{name: "a text where the defaults have a map", defaults: "m: {a: 1}", config: "m: x", tasks: "[{command: x}]", want: []string{"failed [a]"}},
		{name: "a text where the defaults have a list", defaults: "l: [a]", config: "l: x", tasks: "[{command: x}]", want: []string{"failed [a]"}},
		{name: "a missing file of variables ends the evaluation", tasks: "[{include_vars: v9.yaml}, {command: x}]", want: []string{"failed [a]"}},
		{name: "variables from the controller", tasks: `[{include_vars: /data/here}, {command: "{{ .x }}"}]`, want: []string{"runs [a] 5"}},
		{
			name:  "a loop",
			tasks: `[{loop: "{{ list 1 2 3 | toJson }}", when: "ne (int .item) 2", command: "{{ .item }}"}]`,
			want:  []string{"runs [a] 1", "runs [a] 3"},
		},
		{
			name:  "an answered command decides",
			tasks: `[{command: known, register: r}, {assert: {that: '.r.stdout | eq "no"'}}]`, want: []string{"runs [a] known", "refused [a]"},
		},
		{
			name:  "an assertion on an unknown result is neither passed nor failed",
			tasks: `[{command: x, register: r}, {set_fact: {s: {t: "{{ .r.stdout }}", u: 1}}}, {assert: {that: '.s.t | eq "no"'}}, {assert: {that: 'eq .s.u 2'}}]`,
			want:  []string{"runs [a] x", "undecided [a]", "refused [a]"},
		},
		{
			name:  "a file is wanted even if a command decides whether it is copied",
			tasks: `[{command: x, register: r}, {when: '.r.stdout | eq "old"', copy: {src: /f, dest: /g}}, {copy: {src: "/{{ .r.stdout }}", dest: /g}}]`,
			want:  []string{"runs [a] x", "opens [a] /f", "undecided [a]"},
		},
		{name: "an assertion on a fact that was not read", tasks: `[{assert: {that: '.os.kernel_version | eq "5"'}}]`, want: []string{"undecided [a]"}},
		{name: "an unknown function", tasks: `[{assert: {that: novel 1}}, {when: novel, command: x}]`, want: []string{"undecided [a]", "undecided [a]"}},
		{
			name: "an unknown function in a default", defaults: `{a: "{{ novel }}", b: 1}`,
			tasks: `[{assert: {that: eq .a 1}}, {command: "{{ .b }}"}]`, want: []string{"undecided [a]", "undecided [a]", "runs [a] 1"},
		},
		{name: "an unknown module, unless it is skipped", tasks: `[{novel: x}, {when: 'false', novel: x}]`, want: []string{"undecided [a]"}},
		{
			name: "a broken template and a wrong path", files: map[string]string{"roles/r/templates/t": "{{ end }}"},
			tasks: `[{template: {src: t, dest: /t}}, {template: {src: r/t, dest: /t}}]`, want: []string{"failed [a]", "failed [a]"},
		},
		{name: "ignore_errors", tasks: `[{ignore_errors: true, template: {src: t, dest: /t}}]`},
		{
			name:  "what kk makes itself, or copies only if it exists, is not needed",
			tasks: `[{gen_cert: {out_key: /k, out_cert: /c}}, {copy: {src: /c, dest: /d}}, {when: fileExists "/data/here", copy: {src: /data/here, dest: /d}}]`,
		},
		{
			name:  "a rescue takes the place of a failure",
			tasks: `[{block: [{assert: {that: "false"}}, {command: a}], rescue: [{command: b}], always: [{command: c}]}]`,
			want:  []string{"runs [a] b", "runs [a] c"},
		},
		{
			name:  "a push that a command decides",
			tasks: `[{command: x, register: r}, {when: '.r.stdout | eq "up"', image: {manifests: '["a.io/b:1"]', dest: "oci://hub/b:1"}}]`,
			want:  []string{"runs [a] x", "pushes [a] a.io/b:1", "undecided [a]"},
		},
		{
			name: "a password that a message quotes", config: `password: 'a"b'`,
			tasks: `[{assert: {that: "false", fail_msg: "{{ quote .password }}"}}]`, want: []string{`refused [a] "(hidden)"`},
		},
		{name: "the tag never", tasks: `[{tags: [never], command: x}]`},
		{name: "tasks that include themselves", tasks: `[{include_tasks: main.yaml}]`, want: []string{"undecided []"}},
		{
			name: "a password in a message", config: "auth: {password: hunter2}",
			tasks: `[{assert: {that: "false", fail_msg: "bad {{ .auth }}"}}]`, want: []string{"refused [a] bad map[password:(hidden)]"},
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			in := input(t, test.tasks, test.defaults)
			in.Config = parse(t, test.config)
			maps.Copy(in.Files, test.files)
			if diff := cmp.Diff(test.want, summary(playbook.Evaluate(t.Context(), in))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestLayers(t *testing.T) {
	tests := []struct {
		name    string
		dialect playbook.Dialect
		want    string
	}{
		{"the latest", playbook.Dialect{}, "runs [a] default inventory group host config default float64"},
		{"weak groups", playbook.Dialect{WeakGroups: true, TextOnly: true}, "runs [a] default inventory inventory host config default string"},
		{"weak inventory", playbook.Dialect{WeakGroups: true, WeakInventory: true}, "runs [a] default default default host config default float64"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			in := input(t, `[{command: "{{ .a }} {{ .b }} {{ .c }} {{ .d }} {{ .e }} {{ .f }} {{ typeOf .n }}"}]`,
				`{a: default, b: default, c: default, d: default, e: default, f: default, n: "{{ 1 }}"}`)
			in.Facts = map[string]playbook.Vars{"a": {"a": "fact"}}
			in.Config, in.Dialect = playbook.Vars{"e": "config"}, test.dialect
			in.Inventory = parse(t, `{vars: {b: inventory, c: inventory}, hosts: {a: {d: host, e: host}},
groups: {nodes: {groups: [inner], vars: {f: outer}}, inner: {hosts: [a], vars: {c: group, d: group}}}}`)
			if diff := cmp.Diff([]string{test.want}, summary(playbook.Evaluate(t.Context(), in))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestHostsOfAKindAreEvaluatedTogetherButJudgedApart(t *testing.T) {
	in := input(t, `
- copy: {src: "/{{ .flavour }}", dest: /f}
- assert: {that: '.inventory_hostname | contains "_" | not', fail_msg: "{{ .inventory_hostname }}"}
- run_once: true
  when: .flavour | eq "odd"
  command: "{{ range .groups.nodes }}{{ index $.hostvars . \"internal_ipv4\" }} {{ end }}"`, "flavour: plain")
	in.Inventory = parse(t, `{hosts: {a: {internal_ipv4: 1}, b_: {internal_ipv4: 2}, c: {internal_ipv4: 3, flavour: odd}},
groups: {nodes: {hosts: [a, b_, c]}}}`)
	result := playbook.Evaluate(t.Context(), in)
	want := []string{"opens [a b_] /plain", "opens [c] /odd", "refused [b_] b_", "runs [c] 1 2 3"}
	if diff := cmp.Diff(want, summary(result)); diff != "" {
		t.Error(diff)
	}
	if got := result.Settings("b_"); playbook.Text(got, "flavour") != "plain" || playbook.Int(got, "internal_ipv4") != 2 {
		t.Errorf("settings %v", got)
	}
}
