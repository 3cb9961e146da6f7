package render_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	_ "github.com/gapready/gapready/internal/dev/offline"
	"github.com/gapready/gapready/internal/installer/kubekey4/render"
)

func TestOutput(t *testing.T) {
	tests := []struct{ name, text, want string }{
		{"plain text", "a {{ b", "a {{ b"},
		{"sprig", `{{ "v1.33.4" | semverCompare ">=v1.24.0" }}`, "true"},
		{"tpl drops what is not set", `{{ tpl "{{ .a.b }}-{{ .none }}" . }}`, "1-"},
		{"include", `{{ define "x" }}<{{ . }}>{{ end }}{{ include "x" 1 | upper }}`, "<1>"},
		{"the third host address", `{{ index ("10.233.0.0/18" | ipInCIDR) 2 }}`, "10.233.0.3"},
		{"an address deep in a large network", `{{ "10.0.0.5/8" | ipInCIDR | has "10.200.1.1" }}`, "true"},
		{"the broadcast address", `{{ "10.0.0.5/24" | ipInCIDR | has "10.0.0.255" }}`, "false"},
		{"families", `{{ ipFamily "10.0.0.0/8" }} {{ ipFamily "fd00::1" }} {{ isIP "[::1]:80" }}`, "IPv4 IPv6 true"},
		{"units and quotes", `{{ toLowerByteUnit "5Mi" }} {{ unquote "\"a\"" }} {{ unquote .none }}`, "5m a "},
		{"lists", `{{ subtractList (list 1 2 3) (list 2) }} {{ mapToNamedStringArgs .a | toJson }}`, `[1 3] [{"name":"b","value":"1"}]`},
		{"TOML", `{{ (.a | toToml | fromTOML).b | toBool }}`, "true"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			got, _, err := render.New(t.Context(), nil).Render(test.text, map[string]any{"a": map[string]any{"b": 1}})
			if got != test.want || err != nil {
				t.Errorf("%q, %v; want %q", got, err, test.want)
			}
		})
	}
}

func TestWhatIsNotUnderstood(t *testing.T) {
	tests := []struct{ name, text string }{
		{"a function of a later release", `{{ novel 1 }}`},
		{"the environment", `{{ env "HOME" }}`},
		{"the environment in a text", `{{ expandenv "$HOME" }}`},
		{"the network", `{{ getHostByName "localhost" }}`},
		{"the environment through tpl", `{{ tpl "{{ env \"HOME\" }}" . }}`},
		{"an empty loop without end", `{{ range 1000000000000 }}{{ end }}`},
		{"recursion", `{{ define "a" }}{{ template "a" }}{{ template "a" }}{{ end }}{{ template "a" }}`},
		{"recursion through include", `{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}`},
		{"a long list", `{{ until 2000000000 }}`},
		{"a long text", `{{ repeat 1000000 (repeat 100000 "a") }}`},
		{"a text that doubles", `{{ $a := "a" }}{{ range 60 }}{{ $a = print $a $a }}{{ end }}`},
		{"a list that doubles", `{{ $a := list }}{{ range 60 }}{{ $a = list $a $a }}{{ end }}{{ $a }}`},
		{"much output", `{{ $a := repeat 100000 "a" }}{{ range 1000 }}{{ $a }}{{ end }}`},
		{"a map that holds itself", `{{ $a := dict }}{{ set $a "a" $a }}`},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if _, _, err := render.New(t.Context(), nil).Render(test.text, nil); !errors.Is(err, render.ErrNotUnderstood) {
				t.Errorf("error %v", err)
			}
		})
	}
}

func TestErrorsThatKKHasToo(t *testing.T) {
	for _, text := range []string{`{{ end }}`, `{{ fail "no" }}`, `{{ ipFamily "x" }}`, `{{ 1 | eq "a" }}`} {
		if _, _, err := render.New(t.Context(), nil).Render(text, nil); err == nil || errors.Is(err, render.ErrNotUnderstood) {
			t.Errorf("%s: error %v", text, err)
		}
	}
}

func TestRenderingEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := render.New(ctx, nil).Render(`{{ 1 }}`, nil); !errors.Is(err, render.ErrNotUnderstood) {
		t.Errorf("error %v", err)
	}
}

func TestReads(t *testing.T) {
	text := `{{ if .a.b }}{{ index $.hostvars .c "d" }}{{ end }}{{ hasKey .e "f" }}{{ tpl "{{ .g }}" . }}`
	_, got, _ := render.New(t.Context(), nil).Render(text, map[string]any{"e": map[string]any{}})
	if want := []string{"a.b", "hostvars.*.d", "c", "e.f", "g"}; !slices.Equal(got, want) {
		t.Errorf("%q, want %q", got, want)
	}
}

func TestVariablesAreLeftAsTheyAre(t *testing.T) {
	inner := map[string]any{"b": 1}
	got, _, err := render.New(t.Context(), nil).Render(`{{ $_ := set .a "b" 2 }}{{ .a.b }}`, map[string]any{"a": inner})
	if got != "2" || err != nil || inner["b"] != 1 {
		t.Errorf("%q, %v, %v", got, err, inner)
	}
}
