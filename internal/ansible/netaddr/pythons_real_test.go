//go:build real

package netaddr_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/report"
)

const debianSite = "/usr/lib/python3/dist-packages"

// controller is a real Ansible in a Python of the test's own, which borrows everything but netaddr through links.
// Nothing that a test does can therefore alter a Python of this machine.
type controller struct {
	t                          *testing.T
	prefix, site, bundle, home string
	env                        []string
}

func newController(t *testing.T, series, from string) *controller {
	c := &controller{t: t, prefix: t.TempDir(), bundle: t.TempDir(), home: t.TempDir()}
	c.site = filepath.Join(c.prefix, "lib", "python"+series, "site-packages")
	c.env = []string{"HOME=" + c.home, "TMPDIR=" + c.home, "XDG_STATE_HOME=" + t.TempDir(), "PATH=" + c.prefix + "/bin:/usr/bin:/bin"}
	rig.Write(t, c.prefix, map[string]string{"bin/": "", "lib/python" + series + "/site-packages/jmespath.py": ""})
	rig.Write(t, c.bundle, map[string]string{"cluster.yml": "", "roles/": ""})
	script, err := os.ReadFile(filepath.Join(from, "ansible-playbook"))
	rig.Must(t, err)
	_, body, _ := strings.Cut(string(script), "\n")
	c.program("ansible-playbook", "#! "+c.prefix+"/bin/python\n"+body)
	return c
}

func (c *controller) program(name, text string) {
	_ = os.Remove(filepath.Join(c.prefix, "bin", name))
	rig.Must(c.t, os.WriteFile(filepath.Join(c.prefix, "bin", name), []byte(text), 0o755))
}

// borrow links what a folder holds into another, except for the names that are there already and netaddr.
func borrow(t *testing.T, from, to string) {
	entries, err := os.ReadDir(from)
	rig.Must(t, err)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), "netaddr") {
			if err := os.Symlink(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); !os.IsExist(err) {
				rig.Must(t, err)
			}
		}
	}
}

// oldAnsible is Ansible 2.7 on Python 2.7, which takes the folder above its own program for its home.
func oldAnsible(t *testing.T) *controller {
	bin := rig.CondaBin(t, "ansible-2.7")
	c := newController(t, "2.7", bin)
	rig.Run(t, "cp", bin+"/python2.7", c.prefix+"/bin/python")
	for _, dir := range []string{"/lib/python2.7/site-packages", "/lib/python2.7", "/lib"} {
		borrow(t, filepath.Dir(bin)+dir, c.prefix+dir)
	}
	return c
}

// inVenv is a virtual environment, whose python is a link to one that may well have netaddr.
func inVenv(t *testing.T, python, site string) *controller {
	series := strings.TrimSpace(rig.Run(t, python, "-c", "import sys; print('%d.%d' % sys.version_info[:2])"))
	c := newController(t, series, filepath.Dir(python))
	rig.Write(t, c.prefix, map[string]string{
		"bin/python": "-> " + python, "pyvenv.cfg": "home = " + filepath.Dir(python) + "\ninclude-system-site-packages = false\n",
	})
	borrow(t, strings.ReplaceAll(site, "SERIES", series), c.site)
	return c
}

// debianAnsible has its collections.
func debianAnsible(t *testing.T) *controller { return inVenv(t, "/usr/bin/python3", debianSite) }

// bareAnsible is a current ansible-core, with no collection.
func bareAnsible(t *testing.T) *controller {
	bin := rig.CondaBin(t, "ansible-current")
	return inVenv(t, bin+"/python", bin+"/../lib/pythonSERIES/site-packages")
}

// withCollections lends Debian's.
func (c *controller) withCollections(names ...string) *controller {
	for _, name := range names {
		rig.Write(c.t, c.site, map[string]string{"ansible_collections/ansible/" + name: "-> " + debianSite + "/ansible_collections/ansible/" + name})
	}
	return c
}

func currentAnsible(t *testing.T) *controller {
	return bareAnsible(t).withCollections("netcommon", "utils")
}

// module returns the files of a real netaddr. No 0.7.19 is served, so that one is Debian's 0.8.0
// without the import that 0.8.0 introduced, which is what tells the two apart for us.
func module(t *testing.T, version string) map[string]string {
	site := debianSite
	if version == "1.3.0" {
		site = rig.CondaBin(t, "netaddr-1.3") + "/../lib/python3.13/site-packages"
	}
	files := map[string]string{}
	rig.Must(t, fs.WalkDir(os.DirFS(site), "netaddr", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, ".pyc") {
			return err
		}
		data, err := os.ReadFile(filepath.Join(site, name))
		files[name] = string(data)
		return err
	}))
	if version == "0.7.19" {
		files["netaddr/__init__.py"] = strings.ReplaceAll(files["netaddr/__init__.py"], "'0.8.0'", "'0.7.19'")
		files["netaddr/compat.py"] = strings.ReplaceAll(files["netaddr/compat.py"], "    import importlib_resources as _importlib_resources", `    import os
    class _importlib_resources:
        open_binary = staticmethod(lambda package, name: open(os.path.join(_sys.modules[package].__path__[0], name), "rb"))`)
	}
	return files
}

func (c *controller) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = c.bundle, c.env
	return cmd
}

// run runs gapready in the bundle. Every finding but the two about Ansible is ignored, as they depend on this machine.
func (c *controller) run(exit int, args ...string) report.Report {
	c.t.Helper()
	for _, id := range report.IDs() {
		if !strings.HasPrefix(string(id), "ansible.") {
			args = append(args, "--ignore", string(id))
		}
	}
	if args[0] == "fix" {
		args = append(args, "--state-dir", c.prefix+"-journal")
	}
	result := rig.Try(c.t, c.command(rig.Binary(c.t), append(args, "--format", "json")...))
	var r report.Report
	if json.Unmarshal([]byte(result.Stdout), &r) != nil || result.Exit != exit {
		c.t.Fatalf("exit code %d, want %d:\n%s\n%s\n%s", result.Exit, exit, text(r, report.AnsiblePython), text(r, report.AnsibleNetaddr), result.Stderr)
	}
	if tree := rig.Tree(c.t, c.home); len(tree) > 1 {
		c.t.Errorf("left behind: %v", tree)
	}
	return r
}

func (c *controller) undo() {
	rig.Output(c.t, c.command(rig.Binary(c.t), "undo", "--state-dir", c.prefix+"-journal"))
}

// plays reports whether a playbook that uses the filter passes. As for a user, Python writes bytecode on the way.
func (c *controller) plays() bool {
	dir := c.t.TempDir()
	rig.Write(c.t, dir, map[string]string{"play.yml": `- {hosts: localhost, gather_facts: false, tasks: [assert: {that: "'10.233.0.0/18' | ipaddr('net') == '10.233.0.0/18'"}]}`})
	cmd := c.command(c.prefix+"/bin/ansible-playbook", "play.yml")
	cmd.Dir = dir
	cmd.Env = append(cmd.Env, "HOME="+dir, "TMPDIR="+dir, "LC_ALL=C.UTF-8")
	return rig.Try(c.t, cmd).Exit == 0
}

func text(r report.Report, id report.ID) string {
	for _, f := range r.Findings {
		if f.ID == id {
			return strings.Join(append(append([]string{string(f.Status), f.Summary}, f.Evidence...), f.Next, f.Refused), " | ")
		}
	}
	return ""
}

// expect matches a finding, as its status, summary, evidence, next command and refusal with " | " between them.
func expect(t *testing.T, r report.Report, id report.ID, pattern string) {
	t.Helper()
	if got := text(r, id); !regexp.MustCompile("^" + pattern).MatchString(got) {
		t.Errorf("%s:\n got %s\nwant %s", id, got, pattern)
	}
}
