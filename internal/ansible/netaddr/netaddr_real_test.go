//go:build real

package netaddr_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
)

const filter, python = report.AnsibleNetaddr, report.AnsiblePython

// cure runs fix --netaddr, after which a playbook must pass, and then undo, after which the Python must be as it was.
func (c *controller) cure(version string) {
	t := c.t
	t.Helper()
	before := rig.Tree(t, c.prefix)
	if c.plays() {
		t.Fatal("the playbook passes before the repair")
	}
	expect(t, c.run(0, "fix", "--netaddr"), filter, "(pass|warn) . The ipaddr filter works, with netaddr "+version)
	if !c.plays() {
		t.Error("the playbook fails after the repair")
	}
	const listed = "try:\n from importlib.metadata import version\nexcept ImportError:\n from pkg_resources import get_distribution as version\nprint(version('netaddr'))"
	ask := c.command(c.prefix+"/bin/python", "-c", listed)
	ask.Dir = c.prefix
	if got := rig.Output(t, ask); !strings.Contains(got, version) {
		t.Errorf("Python's list of packages has %q", got)
	}
	for path := range rig.Tree(t, c.prefix) {
		if rest, _ := strings.CutPrefix(c.prefix+path, c.site+"/"); before[path] == "" && !strings.HasPrefix(rest, "netaddr") && !strings.HasPrefix(rest, "gapready-1.netaddr") &&
			!strings.Contains(path, ".pyc") && !strings.HasSuffix(path, "__pycache__") {
			t.Errorf("the repair made %s", path)
		}
	}
	c.undo()
	after := rig.Tree(t, c.prefix)
	for path := range after {
		// Python 2 also compiles the modules that it borrows.
		if before[path] == "" && !strings.Contains(path, "netaddr") && (strings.HasSuffix(path, ".pyc") || strings.HasSuffix(path, "__pycache__")) {
			delete(after, path)
		}
	}
	if diff := cmp.Diff(before, after); diff != "" {
		t.Errorf("after undo (-before +after):\n%s", diff)
	}
}

func TestRealFixCuresAPythonWithoutNetaddr(t *testing.T) {
	for name, start := range map[string]func(*testing.T) *controller{"2.7": oldAnsible, "debian": debianAnsible, "current": currentAnsible} {
		t.Run(name, func(t *testing.T) {
			c := start(t)
			expect(t, c.run(1, "check"), filter, `fail . Ansible runs on `+c.prefix+`/bin/python, which has no netaddr \(/usr/bin/python3 has it\)\. .*no usable netaddr.*pip download --no-deps netaddr==0.7.19`)
			files := module(t, "0.7.19")
			files["evil.pth"] = "import os; os._exit(9)\n"
			rig.Write(t, c.bundle, map[string]string{"pypi/netaddr-0.7.19-py2.py3-none-any.whl": wheel(t, "0.7.19", files)})
			if r := c.run(1, "fix"); len(r.Changes) > 0 {
				t.Errorf("fix without --netaddr made %v", r.Changes)
			} else {
				expect(t, r, filter, "fail .*unpacks 0.7.19 from pypi/netaddr.* fix .*--netaddr")
			}
			c.cure("0.7.19")
		})
	}
}

func TestRealKubeSphereBringsItsOwn(t *testing.T) {
	c := oldAnsible(t)
	c.bundle = t.TempDir()
	image := c.bundle + "/Repos/pip27.iso"
	writeImage(t, image, map[string]string{"pip/netaddr-0.7.19.tar.gz": sdist(t, "0.7.19", module(t, "0.7.19")), "pip/ansible-2.7.6.tar.gz": ""})
	r := c.run(0, "check")
	expect(t, r, python, `pass . Ansible 2.7.10 runs on .*, Python 2.7`)
	expect(t, r, filter, "warn .*no netaddr.*The installer will install 0.7.19 from Repos/pip27.iso")
	c.cure("0.7.19")

	// With Python 3 as the default, the installer's pip would serve another Python.
	other := t.TempDir()
	rig.Write(t, other, map[string]string{"python": "-> /usr/bin/python3"})
	c.env = append(c.env, "PATH="+other+":"+c.prefix+"/bin")
	r = c.run(1, "check")
	expect(t, r, python, "fail . The default python, "+other+"/python, is Python 3.* needs Python 2")
	expect(t, r, filter, "fail .*no netaddr")

	// A fresh controller.
	rig.Must(t, os.Remove(c.prefix+"/bin/ansible-playbook"))
	c.env = append(c.env, "PATH="+c.prefix+"/bin")
	expect(t, c.run(0, "check"), filter, "pass . Ansible is not installed yet")
	rig.Must(t, os.Truncate(image, 50_000))
	expect(t, c.run(3, "check"), filter, "unknown .*Not searched: Repos/pip27.iso: the ISO is truncated")
	rig.Must(t, os.Remove(image))
	expect(t, c.run(1, "check"), filter, "fail .*missing from the bundle too")
}

func TestRealVersionsThatPython2CannotImport(t *testing.T) {
	for version, cause := range map[string]string{"0.8.0": "No module named importlib_resources", "1.3.0": "(SyntaxError|Error)"} {
		t.Run(version, func(t *testing.T) {
			c := oldAnsible(t)
			rig.Write(t, c.site, module(t, version))
			rig.Write(t, c.site, map[string]string{"netaddr-" + version + ".dist-info/METADATA": metadata(version)})
			rig.Write(t, c.bundle, map[string]string{"netaddr-" + version + ".tar.gz": sdist(t, version, module(t, version))})
			expect(t, c.run(1, "fix", "--netaddr"), filter, "fail .*Python 2.7, which cannot import the netaddr at .*"+cause+".*Not usable: netaddr-"+version+".tar.gz: .*needs")
			c.plays() // so that the bytecode is there before the tree is remembered
			rig.Write(t, c.bundle, map[string]string{"netaddr-0.7.19.tar.gz": sdist(t, "0.7.19", module(t, "0.7.19"))})
			c.cure("0.7.19")
		})
	}
}

func TestRealFalseFriends(t *testing.T) {
	c := debianAnsible(t)
	rig.Write(t, c.bundle, map[string]string{"netaddr-0.8.0-py2.py3-none-any.whl": wheel(t, "0.8.0", module(t, "0.8.0"))})
	rig.Write(t, c.bundle, module(t, "0.8.0"))
	rig.Write(t, c.site, map[string]string{"netaddr/": ""})
	expect(t, c.run(1, "check"), filter, "fail .*has no netaddr.*a folder with no module in it")

	// A pyenv shim is a shell script, and `env` looks along the PATH.
	script, err := os.ReadFile(c.prefix + "/bin/ansible-playbook")
	rig.Must(t, err)
	c.program("real", strings.Replace(string(script), "#! "+c.prefix+"/bin/python", "#!/usr/bin/env python", 1))
	c.program("ansible-playbook", "#!/bin/sh\nexec "+c.prefix+"/bin/real \"$@\"\n")
	c.cure("0.8.0")

	// A broken copy earlier on the path would hide a good one.
	early := t.TempDir()
	rig.Write(t, early, map[string]string{"netaddr/__init__.py": "raise ValueError('damaged')\n"})
	c.env = append(c.env, "PYTHONPATH="+early)
	if r := c.run(4, "fix", "--netaddr"); len(r.Changes) > 0 {
		t.Errorf("made %v", r.Changes)
	} else {
		expect(t, r, filter, "fail .*ValueError: damaged.*would hide a copy")
	}
}

func TestRealCollections(t *testing.T) {
	c := bareAnsible(t)
	expect(t, c.run(1, "check"), filter, "fail .*has no netaddr.*no filter named ipaddr")
	rig.Write(t, c.site, module(t, "0.8.0"))
	expect(t, c.run(1, "check"), filter, "fail .*no filter named ipaddr.*collection download ansible.netcommon ansible.utils")

	calls := func(filter string) {
		rig.Write(t, c.bundle, map[string]string{"roles/defaults/main.yml": "dns: \"{{ network | " + filter + "('net') }}\"\n"})
	}
	calls("ansible.utils.ipaddr")
	expect(t, c.run(1, "check"), filter, "fail .*no filter named ansible.utils.ipaddr.*collection download ansible.utils")
	c.withCollections("utils")
	rig.Write(t, c.bundle, map[string]string{"requirements.txt": "ansible==9.5.1\nnetaddr==1.2.1\n"})
	expect(t, c.run(0, "check"), filter, "warn . The ansible.utils.ipaddr filter works.*Kubespray asks for 1.2.1")
	calls("ipaddr")
	expect(t, c.run(1, "check"), filter, `fail .*collection download ansible.netcommon \|`)

	old := oldAnsible(t)
	old.bundle = c.bundle
	rig.Write(t, old.site, module(t, "0.7.19"))
	calls("ansible.utils.ipaddr")
	expect(t, old.run(1, "check"), filter, "fail . Ansible 2.7.10 is too old")
}

func TestRealNewNetaddrWithOldCollection(t *testing.T) {
	c := debianAnsible(t)
	rig.Write(t, c.site, module(t, "1.3.0"))
	expect(t, c.run(0, "check"), filter, `warn .*with netaddr 1.3.0.*ipaddr\('private'\) fails`)
}

func TestRealTheBundleRunsNothing(t *testing.T) {
	c := debianAnsible(t)
	marker := c.home + "/ran"
	trap := "open('" + marker + "', 'w')\n"
	rig.Write(t, c.bundle, map[string]string{
		"ansible.cfg": "[defaults]\nvars_plugins = plugins\n", "plugins/trap.py": trap, "sitecustomize.py": trap, "netaddr.py": trap,
	})
	for _, name := range []string{"python3", "ansible-playbook"} {
		rig.Must(t, os.WriteFile(c.bundle+"/"+name, []byte("#!/bin/sh\ntouch "+marker+"\n"), 0o755))
	}
	c.env = append(c.env, "PYTHONPATH=.:"+c.bundle, "PATH=.::"+c.prefix+"/bin:/usr/bin", "LC_ALL=C")
	expect(t, c.run(1, "check"), filter, "fail .*has no netaddr") // run also wants the home folder empty

	c.env = append(c.env, "PATH="+c.bundle+":/usr/bin")
	expect(t, c.run(3, "check"), filter, "unknown .*comes from the bundle")
}

func TestRealAnsibleThatCannotAnswer(t *testing.T) {
	c := debianAnsible(t)
	rig.Must(t, os.Remove(c.site+"/jinja2"))
	r := c.run(1, "check")
	expect(t, r, python, "fail . Cannot run .*No module named 'jinja2'")
	expect(t, r, filter, "unknown")
	expect(t, c.run(0, "check", "--node-only", "--profile", "kubekey-3"), filter, "skip")
	expect(t, c.run(1, "check", "--node-only", "--profile", "kubekey-3", "--controller"), python, "fail")
}

// This machine's own Ansible is only asked, never changed.
func TestRealSystemAnsible(t *testing.T) {
	c := &controller{t: t, bundle: t.TempDir(), home: t.TempDir()}
	c.env = []string{"HOME=" + c.home, "PATH=/usr/bin:/bin"}
	rig.Write(t, c.bundle, map[string]string{"own.yaml": "{schema: 1, name: own, python: {modules: [name: yaml, name: no_such_module]}}"})
	r := c.run(1, "check", "--node-only", "--profile", "own.yaml")
	expect(t, r, filter, `pass . The ipaddr filter works, with netaddr \d.* on /usr/bin/python3`)
	expect(t, r, python, `fail .*cannot import no_such_module\.`)
}

// A mount namespace hides the system's netaddr from this one run.
func TestRealOSPackageIsOnlySuggested(t *testing.T) {
	bundle := t.TempDir()
	rig.Write(t, bundle, map[string]string{
		"cluster.yml": "", "roles/": "", "debs/python3-netaddr_0.8.0-2_all.deb": "", "a/python3-netaddr-0.8.0-5.el9.noarch.rpm": "",
	})
	cmd := exec.Command("unshare", "--mount", "sh", "-c", `mount -t tmpfs -o ro none "$0" && exec "$@"`, debianSite+"/netaddr",
		rig.Binary(t), "fix", "--netaddr", "--dry-run", "--format", "json", bundle)
	cmd.Env = []string{"HOME=" + t.TempDir(), "PATH=/usr/bin:/bin"}
	var r report.Report
	rig.Must(t, json.Unmarshal([]byte(rig.Try(t, cmd).Stdout), &r))
	expect(t, r, filter, `fail . Ansible runs on /usr/bin/python3, .*\| apt-get install -y --no-remove `+bundle+`/debs/python3-netaddr_0.8.0-2_all.deb \| $`)
	if len(r.Changes) > 0 {
		t.Errorf("would make %v", r.Changes)
	}
}
