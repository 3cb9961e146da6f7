package report

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/osdetect"
)

// pageFleet has every node check, and nodes in four states: 3 masters are ready, the last worker is down, and the others lack a link or a package.
func pageFleet(size int) *Report {
	r := &Report{
		Version: "1.2.3", Profile: "kubesphere-2", Spell: spellWith("gapready fix /data/bundle"), Undo: "gapready undo",
		Bundle: &Bundle{Path: "/data/bundle", Recognised: true, Entries: []Entry{
			{Path: "Repos/centos-7.7-amd64.iso", Type: "file", State: "ok", Identity: "CentOS 7.7 amd64", Size: 415242240},
			{Path: "Repos/centos-7.6-amd64.iso", Type: "link", State: "ok", Target: "centos-7.7-amd64.iso"},
			{Path: "Repos/pip27.iso", Type: "file", State: "truncated", Size: 1 << 20},
		}},
		Changes: []Change{{"", plan.KindSymlink, "/data/bundle/Repos/centos-7.6-amd64.iso", plan.Applied, "link centos-7.6-amd64.iso to centos-7.7-amd64.iso"}},
		Findings: []Finding{
			{ID: BundleLayout, Status: Fail, Subject: "Repos/pip27.iso", Summary: "pip27.iso is truncated."},
			{ID: AnsiblePython, Status: Pass, Summary: "Python 2.7.5"},
			{ID: AnsibleNetaddr, Status: Warn, Summary: "Ansible's Python has no netaddr.", Remedy: fixWith(Repairs{Netaddr: true})},
		},
	}
	for i := range size {
		node := Node{Name: fmt.Sprintf("worker%03d", i-2), OS: osdetect.Release{ID: "centos", Name: "CentOS", Release: "7.8", Arch: "amd64"}}
		node.Image = Image{"Repos/centos-7.8-amd64.iso", "Repos/centos-7.7-amd64.iso"}
		var problem Finding
		switch {
		case i < 3:
			node.Name = fmt.Sprintf("master%d", i+1)
		case i == size-1:
			r.Nodes = append(r.Nodes, Node{Name: node.Name})
			r.Findings = append(r.Findings, Finding{ID: NodeReachable, Node: node.Name, Status: Unknown, Summary: "Connection timed out."})
			continue
		case i < size/2:
			problem = Finding{ID: ImageName, Status: Fail, Summary: "The installer will open a file that does not exist.", Remedy: fixWith(Repairs{})}
		default:
			node.Packages = &Transaction{Missing: []deps.Step{{Name: "glibc-devel", Version: "2.17-307.el7", Arch: "x86_64"}}, Download: "yumdownloader glibc-devel"}
			problem = Finding{ID: Packages, Status: Fail, Summary: "Blocked.", Remedy: tripRemedy}
			for link := range 40 {
				problem.Evidence = append(problem.Evidence, fmt.Sprintf("chain-%d needs %s", link, strings.Repeat("a-very-long-name-", link%12)))
			}
		}
		r.Nodes = append(r.Nodes, node)
		for _, id := range []ID{NodeReachable, OSRelease, ImageName, ImageIntegrity, Packages, Mount, RepoSources, Leftovers, PackageManager} {
			finding := Finding{ID: id, Status: Pass, Summary: "fine"}
			if id == problem.ID {
				finding = problem
			}
			finding.Node = node.Name
			r.Findings = append(r.Findings, finding)
		}
	}
	r.Finish([]Ignore{{id: BundleLayout}})
	return r
}

func pageCluster() *Report {
	r := &Report{Version: "1.2.3", Cluster: &Cluster{"prod", "https://192.0.2.1:6443", "v1.34.3"}, Findings: []Finding{
		{ID: ClusterWebhook, Status: Fail, Subject: "guard", Summary: "It is a leftover.", Evidence: []string{"h blocks pods"}, Remedy: Shell(Here, "gapready cluster --remove guard")},
		{ID: ClusterWebhook, Status: Skip, Subject: "hosted", Summary: "hosted is not probed"},
		{ID: ClusterNamespace, Status: Pass, Summary: "4 namespaces"},
	}}
	r.Finish(nil)
	return r
}

const markup = `"'><img src=x onerror=alert(1)></title></style><script>alert(2)</script>`

// pageHostile has markup and control characters at the end of every plain string that is set.
func pageHostile(r *Report) *Report {
	var taint func(reflect.Value)
	taint = func(v reflect.Value) {
		switch {
		case v.Type() == reflect.TypeFor[string]() && v.CanSet():
			if !strings.Contains(v.String(), markup) && v.String() != "" {
				v.SetString(v.String() + markup + "\x1b\u202e\nforged\xff")
			}
		case v.Kind() == reflect.Pointer && !v.IsNil():
			taint(v.Elem())
		case v.Kind() == reflect.Struct:
			for _, field := range v.Fields() {
				taint(field)
			}
		case v.Kind() == reflect.Slice:
			for _, item := range v.Seq2() {
				taint(item)
			}
		}
	}
	r.Findings[slices.IndexFunc(r.Findings, func(f Finding) bool { return f.Node == "" })].Refused = "no"
	taint(reflect.ValueOf(r))
	return r
}

func pageHTML(t *testing.T, r *Report) string {
	var page strings.Builder
	rig.Must(t, r.WriteHTML(&page))
	return page.String()
}

// pageWords is the text of a page's body, with single spaces.
func pageWords(t *testing.T, r *Report) string {
	_, body, _ := strings.Cut(strings.ReplaceAll(pageHTML(t, r), "<wbr>", ""), "<body>")
	return strings.Join(strings.Fields(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(body, " ")), " ")
}

func TestPageSays(t *testing.T) {
	single := pageFleet(2)
	single.Nodes = single.Nodes[:1]
	single.Findings = append(single.Findings[:0], Finding{ID: Packages, Node: "master1", Status: Pass, Summary: "9 to install"}, Finding{ID: Mount, Node: "master1", Status: Skip})
	single.Finish(nil)
	for name, c := range map[string]struct {
		report     *Report
		has, lacks []string
	}{
		"fleet": {pageFleet(200), []string{
			"200 nodes, CentOS 7.8 amd64 ✕ Not ready: 3 problems",
			"✕ 196 not ready ? 1 incomplete ✓ 3 ready",
			"worker[001-097] 97 nodes CentOS 7.8 amd64 · centos-7.7-amd64.iso ✕ not ready ✓ ok ✓ ok ✕ failed #2 ✓ ok",
			"worker197 unknown system ? incomplete ? not checked #1 master[1-3]",
			"Bundle and controller Bundle – ignored #5 Ansible&#39;s Python ✓ ok Ansible&#39;s netaddr ! warning #4",
			"3. Packages ✕ failed on worker[098-196] packages Blocked. chain-0 needs", "chain-39",
			"1 package for CentOS 7.8 amd64 on worker[098-196] glibc-devel 2.17-307.el7 x86_64", "yumdownloader glibc-devel",
			"Repos/centos-7.6-amd64.iso → centos-7.7-amd64.iso", "396 MiB master[1-3], worker[001-196]", "! truncated",
			"applied link centos-7.6-amd64.iso to centos-7.7-amd64.iso To undo them: gapready undo",
		}, []string{"worker050"}},
		"one node": {single, []string{"1 node, CentOS 7.8 amd64 ✓ Ready", "✓ ok Packages packages 9 to install", "– not needed Mounts mount"}, []string{"To fix", "Missing"}},
		"cluster": {pageCluster(), []string{
			"cluster prod (https://192.0.2.1:6443) v1.34.3 ✕ Not ready: 1 problem",
			"On this machine: gapready cluster --remove guard", "h blocks pods", "– not needed Webhooks cluster.webhook hosted is not probed",
		}, []string{"Nodes", "Bundle", "Installer"}},
	} {
		text := pageWords(t, c.report)
		for _, phrase := range c.has {
			if !strings.Contains(text, phrase) {
				t.Errorf("%s lacks %q:\n%.3000s", name, phrase, text)
			}
		}
		for _, phrase := range c.lacks {
			if strings.Contains(text, phrase) {
				t.Errorf("%s has %q", name, phrase)
			}
		}
	}
}

func TestPageKeepsTextAsText(t *testing.T) {
	for _, r := range []*Report{pageFleet(8), pageCluster()} {
		page := pageHTML(t, pageHostile(r))
		for _, raw := range []string{"<img", "<script", "\"'>", "\x1b", "\u202e", "\nforged", "\xff"} {
			if i := strings.Index(page, raw); i >= 0 {
				t.Errorf("%q is raw in %q", raw, page[max(0, i-200):i+len(raw)])
			}
		}
		if !strings.Contains(page, `&lt;/script&gt;\x1b\xe2\x80\xae\x0aforged\xff`) {
			t.Error("the text was dropped, not escaped")
		}
	}
}

func TestOneCellStandsForANodeThatGaveNoFacts(t *testing.T) {
	for _, status := range []Status{Unknown, Fail} {
		r := &Report{Nodes: []Node{{Name: "read"}, {Name: "unread"}}, Findings: []Finding{
			{ID: OSRelease, Node: "read", Status: Pass}, {ID: NodeReachable, Node: "unread", Status: status, Summary: "No login."},
		}}
		r.Finish(nil)
		if cells := r.matrix(r.problems()).Rows[0].Cells; len(cells) != 1 || cells[0].Span != 2 {
			t.Errorf("%s: got %+v", status, cells)
		}
	}
}
