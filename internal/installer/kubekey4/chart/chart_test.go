package chart_test

import (
	"slices"
	"strings"
	"testing"

	_ "github.com/gapready/gapready/internal/dev/offline"
	"github.com/gapready/gapready/internal/installer/kubekey4/chart"
	"github.com/gapready/gapready/internal/installer/kubekey4/kktest"
)

func provisioner() map[string]string {
	return map[string]string{
		"Chart.yaml":             "name: disks\nversion: 1.2.0\nappVersion: 1.2.3\n",
		"values.yaml":            "registry: docker.io\nmetrics: {enabled: false}\n",
		"templates/_helpers.tpl": `{{ define "image" }}{{ .root.Values.registry }}/acme/{{ .name }}:{{ .root.Chart.AppVersion }}{{ end }}`,
		"templates/pod.yaml": `kind: Pod
spec:
  containers:
  - name: main
    image: {{ include "image" (dict "root" . "name" "disks") }}
    env: [{name: HELPER_IMAGE, value: "{{ .Values.registry }}/acme/helper:1"}]
  {{- if .Values.metrics.enabled }}
  - {name: metrics, image: "acme/metrics:{{ .Capabilities.KubeVersion.Minor }}"}
  {{- end }}
---
kind: Job
metadata: {annotations: {helm.sh/hook: pre-delete}}
spec: {containers: [{name: clean, image: "acme/clean:1"}]}
`,
	}
}

func TestImagesOfAChart(t *testing.T) {
	tests := []struct {
		name, values string
		more         map[string]string
		want         []string
		wantError    string
	}{
		{name: "its own values", want: []string{"docker.io/acme/disks:1.2.3", "docker.io/acme/helper:1"}},
		{
			name: "values rename images and switch one on", values: "{registry: hub.lab, metrics: {enabled: true}}",
			want: []string{"hub.lab/acme/disks:1.2.3", "hub.lab/acme/helper:1", "acme/metrics:33"},
		},
		{name: "an unknown function", more: map[string]string{"templates/new.yaml": "image: {{ novel }}"}, wantError: "templates/new.yaml"},
		{name: "a chart inside", more: map[string]string{"charts/other/Chart.yaml": "name: other"}, wantError: "other charts"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			c, err := chart.Read(kktest.Chart(provisioner(), test.more))
			if err != nil {
				t.Fatal(err)
			}
			values, _ := chart.Values(test.values)
			objects, err := c.Render(t.Context(), "v1.33.4", values)
			if (err == nil) != (test.wantError == "") || err != nil && !strings.Contains(err.Error(), test.wantError) {
				t.Fatalf("error %v, want %q", err, test.wantError)
			}
			var got []string
			for _, object := range objects {
				got = append(got, chart.Images(object)...)
			}
			if !slices.Equal(got, test.want) {
				t.Errorf("images %q, want %q", got, test.want)
			}
		})
	}
}

func TestADamagedChartIsRefusedWithItsCause(t *testing.T) {
	whole := kktest.Chart(provisioner())
	flipped := slices.Clone(whole)
	flipped[len(flipped)-6] ^= 1
	tests := []struct {
		name   string
		packed []byte
		want   string
	}{
		{"empty", nil, "cut short"},
		{"half", whole[:len(whole)/2], "cut short"},
		{"a flipped bit", flipped, "checksum"},
		{"an error page", []byte("<html>404 Not Found</html>"), "cannot be unpacked"},
		{"no Chart.yaml", kktest.Chart(map[string]string{"values.yaml": "a: 1"}), "Chart.yaml"},
		{"broken values", kktest.Chart(provisioner(), map[string]string{"values.yaml": "a: ["}), "values.yaml"},
		{"too large", kktest.Chart(map[string]string{"big": strings.Repeat("0", chart.MaxSize)}), "limit"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if _, err := chart.Read(test.packed); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("error %v, want %q", err, test.want)
			}
		})
	}
}
