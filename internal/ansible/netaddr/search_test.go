package netaddr_test

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/ansible/netaddr"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/facts"
)

func small(more ...string) map[string]string {
	files := map[string]string{"netaddr/__init__.py": "pass\n", "netaddr/ip/data.xml": "<a/>"}
	for i := 0; i < len(more); i += 2 {
		files[more[i]] = more[i+1]
	}
	return files
}

func only(t testing.TB, name, content string) facts.Copy {
	dir := t.TempDir()
	rig.Write(t, dir, map[string]string{name: content})
	copies := netaddr.Search(t.Context(), dir, true).Copies
	if len(copies) != 1 {
		t.Fatalf("found %d copies", len(copies))
	}
	return copies[0]
}

func TestSearch(t *testing.T) {
	dir := t.TempDir()
	writeImage(t, dir+"/Repos/PIP.ISO", map[string]string{
		"a/b/netaddr-0.7.19.tar.gz": sdist(t, "0.7.19", small()), "ansible-2.7.6.tar.gz": "", "python-netaddr-0.7.5-9.el7.noarch.rpm": "",
	})
	rig.Write(t, dir, map[string]string{
		"Repos/link.iso": "-> PIP.ISO", "Repos/dangling.iso": "-> gone", "Repos/page.iso": "<html>", "loop": "-> .",
		"netaddr-1.3.0-py3-none-any.whl": wheel(t, "1.3.0", small()), "python3-netaddr_0.8.0-2_all.deb": "",
		"python-netaddr-0.7.5-9.el7.src.rpm": "", "python-netaddr-docs_0.8.0_all.deb": "", ".git/netaddr-1.tar.gz": "",
	})
	rig.Must(t, syscall.Mkfifo(dir+"/netaddr-2.tar.gz", 0o644))
	got := netaddr.Search(t.Context(), dir, false)
	want := facts.Search{Ansible: true, Copies: []facts.Copy{
		{Path: dir + "/Repos/PIP.ISO", Member: "a/b/netaddr-0.7.19.tar.gz", Version: "0.7.19"},
		{Path: dir + "/Repos/PIP.ISO", Member: "python-netaddr-0.7.5-9.el7.noarch.rpm", Version: "0.7.5", Package: "python-netaddr"},
		{Path: dir + "/netaddr-1.3.0-py3-none-any.whl", Version: "1.3.0", Needs: [2]int{3, 0}},
		{Path: dir + "/netaddr-2.tar.gz", Error: "not a regular file"},
		{Path: dir + "/python3-netaddr_0.8.0-2_all.deb", Version: "0.8.0", Package: "python3-netaddr"},
	}}
	if len(got.Unsearched) != 1 || !strings.HasPrefix(got.Unsearched[0], dir+"/Repos/page.iso: not an ISO") {
		t.Errorf("unsearched: %q", got.Unsearched)
	}
	if got.Unsearched = nil; !cmp.Equal(want, got) {
		t.Error(cmp.Diff(want, got))
	}
}

func TestOnlyTheModuleAndItsMetadataAreTaken(t *testing.T) {
	files := small("evil.pth", "x", "sitecustomize.py", "x", "netaddr.py", "x", "netaddr-0.7.19.data/scripts/x", "x", "netaddrs/x.py", "x",
		"netaddr/core.pyc", "x", "netaddr/__pycache__/a.txt", "x", "docs/link", "-> /etc/passwd",
		"netaddr-0.7.19.dist-info/entry_points.txt", "x", "netaddr-0.7.19.dist-info/RECORD", "../../../etc/passwd,,")
	const info = "netaddr-0.7.19.dist-info/"
	want := []string{info + "INSTALLER", info + "METADATA", info + "RECORD", "netaddr/__init__.py", "netaddr/ip/data.xml"}
	for name, content := range map[string]string{"netaddr-0.7.19-any.whl": wheel(t, "0.7.19", files), "netaddr-0.7.19.tar.gz": sdist(t, "0.7.19", files)} {
		found := only(t, name, content)
		var recorded []string
		for line := range strings.Lines(string(found.Files[info+"RECORD"])) {
			recorded = append(recorded, strings.Split(line, ",")[0])
		}
		if got := slices.Sorted(maps.Keys(found.Files)); !slices.Equal(got, want) || !slices.Equal(slices.Sorted(slices.Values(recorded)), want) {
			t.Errorf("%s gives %q, and records %q (%s)", name, got, recorded, found.Error)
		}
	}
}

func TestUnusableArchives(t *testing.T) {
	many := small()
	for i := range netaddr.MaxFiles {
		many[fmt.Sprint("netaddr/", i)] = ""
	}
	for want, files := range map[string]map[string]string{
		"leads out of its folder": small("netaddr/../../evil.py", "x"),
		"leads out":               small("/etc/evil", "x"),
		"not a plain file":        small("netaddr/link.py", "-> /etc/shadow"),
		"odd name":                small("netaddr/a\nb.py", "x"),
		"no netaddr module":       {"other/__init__.py": "x"},
		"more than 1000 files":    many,
		"unpacks to more than":    small("netaddr/bomb", strings.Repeat("0", netaddr.MaxUnpackedSize)),
	} {
		for name, content := range map[string]string{"netaddr-1.whl": wheel(t, "1", files), "netaddr-1.tgz": sdist(t, "1", files)} {
			if found := only(t, name, content); !strings.Contains(found.Error, want) || found.Files != nil {
				t.Errorf("%s: got %q with %d files, want %q", name, found.Error, len(found.Files), want)
			}
		}
	}
	whole, zipped := sdist(t, "1", small()), wheel(t, "1", small())
	for _, c := range []struct{ name, content, want string }{
		{"netaddr-1.tgz", whole[:len(whole)-4], "cut short"},
		{"netaddr-1.whl", zipped[:len(zipped)/2], "cut short"},
		{"netaddr-1.whl", "<html>404</html>", "damaged"},
		{"netaddr-1.tgz", sdist(t, "1", small("PKG-INFO", "Version: 1/../../x\n")), "gives no version"},
		{"netaddr-1.tgz", strings.Repeat("x", netaddr.MaxArchiveSize+1), "too large"},
	} {
		if found := only(t, c.name, c.content); !strings.Contains(found.Error, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, found.Error, c.want)
		}
	}
}

func TestRequiresPython(t *testing.T) {
	found := only(t, "netaddr-1.3.0.tar.gz", sdist(t, "1.3.0", small("PKG-INFO", "Version: 1.3.0\r\nRequires-Python: <4, >=3.10\r\n")))
	if found.Needs != [2]int{3, 10} {
		t.Errorf("needs %v (%s)", found.Needs, found.Error)
	}
}

func TestRequired(t *testing.T) {
	for form, text := range rig.Forms("netaddr==0.8.0\n# netaddr==0.7.19\nansible==7.6.0\n") {
		if got := netaddr.Required(fstest.MapFS{"r": {Data: []byte(text)}}, "r"); got != "0.8.0" {
			t.Errorf("%s: got %q", form, got)
		}
	}
	if got := netaddr.Required(fstest.MapFS{"r": {Data: []byte("# netaddr==1\nnetaddr\npy-netaddr==2\n")}}, "r"); got != "" {
		t.Errorf("got %q", got)
	}
}

func TestCalls(t *testing.T) {
	for text, want := range map[string][]string{
		`a: "{{ b|ipaddr('net') }}"`:                                 {"ipaddr"},
		"# b | ipaddr\na: \"{{ b | ansible.utils.ipaddr('net') }}\"": {"ansible.utils.ipaddr"},
		"a: b | ipaddr\nc: d | ansible.utils.ipaddr":                 {"ansible.utils.ipaddr", "ipaddr"},
		"a: b | ipaddress":                                           nil,
	} {
		if got := netaddr.Calls(fstest.MapFS{"roles/x/main.yml": {Data: []byte(text)}}, "roles"); !slices.Equal(got, want) {
			t.Errorf("%s: got %q", text, got)
		}
	}
}

func TestRemains(t *testing.T) {
	site := t.TempDir()
	rig.Write(t, site, map[string]string{
		"netaddr/": "", "netaddr-0.7.5-py2.7.egg-info": "", "netaddr-0.8.0.dist-info/INSTALLER": "gapready\n", "netaddr_extras/": "", "netaddr-stubs/": "",
	})
	paths, ours := netaddr.Remains(site)
	if want := []string{site + "/netaddr", site + "/netaddr-0.7.5-py2.7.egg-info", site + "/netaddr-0.8.0.dist-info"}; !slices.Equal(paths, want) || ours != "0.8.0" {
		t.Errorf("got %q and %q", paths, ours)
	}
}

func FuzzUnpack(f *testing.F) {
	f.Add(wheel(f, "1", small()), true)
	f.Add(sdist(f, "1", small()), false)
	f.Add(wheel(f, "1", map[string]string{"top/PKG-INFO": metadata("1"), "top/netaddr/__init__.py": "x"}), false)
	f.Fuzz(func(t *testing.T, content string, isWheel bool) {
		found, _ := netaddr.Unpack(map[bool]string{true: "a.whl", false: "a.tgz"}[isWheel], []byte(content))
		for name := range found.Files {
			if top, _, _ := strings.Cut(name, "/"); !fs.ValidPath(name) || top != "netaddr" && top != "netaddr-"+found.Version+".dist-info" {
				t.Errorf("would write %q", name)
			}
		}
	})
}
