package cluster

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/dev/rig"
)

func renderedChart(t testing.TB) string {
	data, err := os.ReadFile("testdata/rendered.yaml")
	rig.Must(t, err)
	return string(data)
}

func TestReadChartInEverySavedForm(t *testing.T) {
	text := renderedChart(t)
	forms := rig.Forms(text)
	forms["from a registry"] = "Pulled: example.org/sample:1.0.0\nDigest: sha256:00\n" + text
	forms["twice"] = text + text
	want := []Object{
		{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Name: "gadgets.example.org", Defines: []string{"example.org/v1/Gadget"}, InCRDFolder: true},
		{APIVersion: "v1", Kind: "ServiceAccount", Name: "argocd-application-controller"},
		{APIVersion: "v1", Kind: "Secret", Namespace: "argocd", Name: "argocd-secret"},
		{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "ClusterRole", Namespace: "ignored", Name: "sample:reader"},
		{APIVersion: "v1", Kind: "ConfigMap", Name: "argocd-cm"},
		{APIVersion: "v1", Kind: "ConfigMap", Name: "migration", HookEvents: []string{"pre-install"}},
	}
	for name, form := range forms {
		got, err := ReadChart(strings.NewReader(form))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestReadChartTellsTemplatesFromHooksAndCRDs(t *testing.T) {
	crd := "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: as.x.org}\nspec: {group: x.org, names: {kind: A}, versions: [{name: v1, served: true}, {name: v0, served: false}]}\n"
	object := Object{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Name: "as.x.org", Defines: []string{"x.org/v1/A"}}
	early := object
	early.InCRDFolder = true
	const hook = "apiVersion: v1\nkind: Pod\nmetadata: {name: h, annotations: {helm.sh/hook-delete-policy: 'hook-failed, Hook-Succeeded', helm.sh/hook: "
	config := Object{APIVersion: "v1", Kind: "ConfigMap", Name: "b"}
	for name, c := range map[string]struct {
		text string
		want []Object
	}{
		"a template in a folder named crds": {"---\n# Source: c/templates/crds/a.yaml\n" + crd, []Object{object}},
		"a chart named crds":                {"---\n# Source: c/charts/crds/templates/a.yaml\n" + crd, []Object{object}},
		"second document of a crds file":    {"---\n# Source: c/crds/a.yaml\n---\n" + crd + "---\n" + crd, []Object{early}},
		"another kind after a crds file":    {"# Source: c/crds/a.yaml\n" + crd + "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: b}", []Object{early, config}},
		"a test hook":                       {hook + "test}}", []Object{}},
		"a hook with lists": {hook + "'test, post-upgrade'}}", []Object{{
			APIVersion: "v1", Kind: "Pod", Name: "h", HookEvents: []string{"test", "post-upgrade"}, HookDeletion: []string{"hook-failed", "hook-succeeded"},
		}}},
		"a generated name":               {"apiVersion: v1\nkind: Pod\nmetadata: {generateName: a-}", []Object{{APIVersion: "v1", Kind: "Pod"}}},
		"a repeated key, as Helm allows": {"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  name: b\n", []Object{config}},
		"aliases":                        {"apiVersion: v1\nkind: ConfigMap\ndata: &d {name: b}\nmetadata: {<<: *d}", []Object{config}},
		"JSON":                           {`--- {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "b"}}`, []Object{config}},
		"a kind with items of its own":   {"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: b}\nitems: [x]", []Object{config}},
	} {
		got, err := ReadChart(strings.NewReader(c.text))
		if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestReadChartRefusesWithoutQuotingValues(t *testing.T) {
	const good = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n"
	var many strings.Builder
	for i := range maxChartObjects + 1 {
		fmt.Fprintf(&many, "- {apiVersion: v1, kind: Pod, metadata: {name: p%d}}\n", i)
	}
	for text, want := range map[string]string{
		"":                                      "no Kubernetes object",
		"---\n# nothing\n":                      "no Kubernetes object",
		"hunter2":                               "line 1 is not a Kubernetes object",
		"password: hunter2":                     "has no apiVersion or no kind",
		good + "data: *hunter2":                 "line 1 is not a Kubernetes object",
		good + "data: {[a]: hunter2}":           "line 1 is not a Kubernetes object",
		good + "---\n" + good + "a: b: hunter2": "line 8: mapping values are not allowed",
		good + "---\napiVersion: v1\nkind: A":   "line 4 has no name",
		"apiVersion: v1\nkind: A\nmetadata: {name: ../secrets}":                "invalid name",
		"apiVersion: v1\nkind: A\nmetadata: {name: a, namespace: ..}":          "invalid namespace",
		"apiVersion: ../v1\nkind: A\nmetadata: {name: a}":                      "invalid apiVersion",
		good + "data: " + strings.Repeat("a", maxDocumentSize):                 "the limit is 4 MiB",
		good + "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [*a, *a, *a, *a]": "the limit is 4 MiB",
		good + "a: &a [*a]":                    "the limit is 4 MiB",
		"kind: List\nitems:\n" + many.String(): "limit of 20000 objects",
	} {
		_, err := ReadChart(strings.NewReader(text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestReadChartStopsAtItsLimit(t *testing.T) {
	if _, err := ReadChart(io.MultiReader(strings.NewReader("# "), endless{})); !errors.Is(err, textfile.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func FuzzReadChart(f *testing.F) {
	f.Add(renderedChart(f))
	f.Add("a: &a [x, x]\nb: &b [*a, *a]\nkind: List\nitems: [{kind: List, items: []}]\n--- #\n")
	f.Fuzz(func(t *testing.T, text string) {
		objects, _ := ReadChart(strings.NewReader(text))
		for _, object := range objects {
			group, version := splitAPIVersion(object.APIVersion)
			if strings.Contains(group+version+object.Namespace+object.Name, "/") {
				t.Errorf("%+v would leave its place in the API", object)
			}
		}
	})
}
