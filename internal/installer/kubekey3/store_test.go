package kubekey3

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/stock"
)

const pause = "docker.io/kubesphere/pause:3.9"

func blobOf(text string) string { return "kubekey/" + blobPath(digest.FromString(text)) }

// withImages writes kk's store. Each image is for amd64, and has its own name as its only layer.
func withImages(names ...string) edit { return withImagesBuiltFor("amd64", names...) }

func withImagesBuiltFor(arch string, names ...string) edit {
	return func(s *site) {
		describe := func(kind, text, more string) string {
			s.files[blobOf(text)] = text
			return fmt.Sprintf(`{"mediaType":"application/vnd.oci.image.%s","digest":%q,"size":%d%s}`, kind, digest.FromString(text), len(text), more)
		}
		var entries []string
		for _, name := range names {
			manifest := `{"config":` + describe("config.v1+json", `{"architecture":"`+arch+`"}`, "") + `,"layers":[` + describe("layer.v1.tar", name, "") + `]}`
			entries = append(entries, describe("manifest.v1+json", manifest, `,"annotations":{"org.opencontainers.image.ref.name":"`+name+`-amd64"}`))
		}
		s.files["kubekey/"+indexPath] = `{"manifests":[` + strings.Join(entries, ",") + `]}`
	}
}

func inIndex(old, text string) edit {
	return func(s *site) {
		s.files["kubekey/"+indexPath] = strings.ReplaceAll(s.files["kubekey/"+indexPath], old, text)
	}
}

func TestTheImageThatTheNodesPull(t *testing.T) {
	stored := withImages(pause)
	mirrored := withImages("mirror.test/kubesphereio/pause:3.9")
	registry := func(line string) edit { return replace("    auths", "    "+line+"\n    auths") }
	for _, c := range []struct {
		name   string
		edit   edit
		cause  need.Cause
		advice string
	}{
		{name: "stored", edit: stored},
		{name: "arch with a variant", edit: all(stored, inIndex(`-amd64"`, `-amd64-v2"`))},
		{name: "no store", edit: all(), cause: need.Absent},
		{name: "another tag", edit: withImages("docker.io/kubesphere/pause:3.8"), cause: need.Absent},
		{name: "stored for another arch", edit: all(stored, inIndex(`-amd64"`, `-arm64"`)), cause: need.Absent},
		{name: "built for another arch", edit: withImagesBuiltFor("arm64", pause), cause: need.WrongArch},
		{name: "absent layer", edit: all(stored, func(s *site) { delete(s.files, blobOf(pause)) }), cause: need.Damaged},
		{name: "short layer", edit: all(stored, withFile(blobOf(pause), "x")), cause: need.Damaged},
		{name: "zeroed layer", edit: all(stored, withFile(blobOf(pause), strings.Repeat("\x00", len(pause)))), cause: need.Damaged},
		{name: "Docker's media type", edit: all(stored, inIndex("oci.image.manifest.v1", "docker.distribution.manifest.v2")), cause: need.Damaged},
		{name: "index with the end of an older one", edit: all(stored, inIndex("}]}", `}]}"}]}`)), cause: need.Damaged},
		{name: "index of a later kk", edit: all(stored, onRelease("v3.1.1")), cause: need.Damaged},
		{name: "index of that kk", edit: all(stored, onRelease("v3.1.1"), inIndex("docker.io/kubesphere/", "kubesphere:"))},
		{name: "override left out", edit: mirrored, cause: need.OtherName, advice: `namespaceOverride to "kubesphereio"`},
		{name: "override given", edit: all(mirrored, registry("namespaceOverride: kubesphereio"))},
		{name: "needless override", edit: all(stored, registry("namespaceOverride: mine")), cause: need.OtherName, advice: `namespaceOverride to ""`},
		{name: "override that 3.1.6 pushes to as well", edit: all(stored, onRelease("v3.1.6"), registry("namespaceOverride: mine"))},
		{name: "rewrite of both names", edit: all(stored, registry("namespaceRewrite: {policy: changePrefix, src: [kubesphere], dest: ks}"))},
		{name: "two namespaces", edit: withImages("a.test/one/pause:3.9", "a.test/two/coredns:1.9.3"), cause: need.OtherName, advice: "No single setting"},
	} {
		t.Run(c.name, func(t *testing.T) {
			plan := planOf(t, c.edit)
			gaps := stock.Compare(t.Context(), plan.Needs, plan.Places...)
			gap := gaps[slices.IndexFunc(gaps, func(gap need.Gap) bool { return gap.Name == "kubesphere/pause" })]
			if gap.Cause != c.cause || (gap.State == need.Present) != (c.cause == "") || !strings.Contains(fmt.Sprint(gap.Advice), c.advice) {
				t.Errorf("got %s, %q, %q, %q", gap.State, gap.Cause, gap.Detail, gap.Advice)
			}
		})
	}
}

func TestADamagedImageThatNoNodePullsStopsThePush(t *testing.T) {
	const extra = "docker.io/library/nginx:1"
	plan := planOf(t, all(withImages(pause, extra), withFile(blobOf(extra), "x")))
	gaps := stock.Compare(t.Context(), plan.Needs, plan.Places...)
	if last := gaps[len(gaps)-1]; last.At != "hub.test/library/nginx:1" || last.Cause != need.Damaged || last.Source.Address != extra {
		t.Errorf("the last gap is %#v", last)
	}
}
