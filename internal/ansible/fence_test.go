package ansible

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
)

func programs(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	rig.Write(t, dir, files)
	for name := range files {
		_ = os.Chmod(dir+"/"+name, 0o755)
	}
	return dir
}

func TestFenceHolds(t *testing.T) {
	dir := programs(t, map[string]string{"home/.local/bin/a": "", "home/venv/a": "", "home/out": "-> /usr", "in": "-> home/venv", "home2/a": "", "alias": "-> home"})
	t.Setenv("HOME", dir+"/home")
	for path, want := range map[string]bool{
		"home/venv/a": true, "in/a": true, "home/out": true, "home/absent": true, "home2/a": false, "home/.local/bin/a": false,
	} {
		if got := Fence(dir + "/alias").Holds(dir + "/" + path); got != want {
			t.Errorf("%s: got %t", path, got)
		}
	}
	if Fence("/").Holds("/usr/bin/ansible") || Fence("").Holds(dir) || !Fence(dir+"/home/.local/bin").Holds(dir+"/home/.local/bin/a") {
		t.Error("the machine's own folders are the bundle's only when the bundle lies in them")
	}
}

func TestFind(t *testing.T) {
	bundle := programs(t, map[string]string{"theirs": "", "relative": ""})
	dir := programs(t, map[string]string{"ours": "", "theirs": "", "linked": "-> " + bundle + "/theirs", "script": "#! " + bundle + "/python -s\n", "folder/": ""})
	t.Chdir(bundle)
	for name, want := range map[string]error{"ours": nil, "linked": ErrInBundle, "script": ErrInBundle, "relative": ErrNotFound, "folder": ErrNotFound} {
		t.Setenv("PATH", ".::"+dir)
		if _, err := Fence(bundle).Find(name); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
	t.Setenv("PATH", bundle+":.:"+dir)
	t.Setenv("PYTHONPATH", ":"+bundle)
	if _, err := Fence(bundle).Find("theirs"); !errors.Is(err, ErrInBundle) {
		t.Errorf("a program that the bundle shadows: %v", err)
	}
	if env := Fence(bundle).environ(); !slices.Contains(env, "PATH="+dir) || strings.Contains("\n"+strings.Join(env, "\n"), "\nPYTHONPATH=") {
		t.Error("a child's search paths lead into the bundle")
	}
}

func TestConfig(t *testing.T) {
	dir := programs(t, map[string]string{"home/.ansible.cfg": "", "bundle/ansible.cfg": "", "own/ansible.cfg": "", "open/ansible.cfg": ""})
	rig.Must(t, os.Chmod(dir+"/open", 0o777))
	t.Setenv("HOME", dir+"/home")
	for _, c := range []struct{ cwd, named, file, passedOver string }{
		{"/own", "", "/own/ansible.cfg", ""},
		{"/open", "", "/home/.ansible.cfg", ""},
		{"/bundle", "", "/home/.ansible.cfg", "/bundle/ansible.cfg"},
		{"/bundle", dir + "/absent", "/home/.ansible.cfg", "/bundle/ansible.cfg"},
		{"/own", dir + "/bundle", "/bundle/ansible.cfg", ""},
		{"/own", "~/.ansible.cfg", "/home/.ansible.cfg", ""},
	} {
		t.Setenv("ANSIBLE_CONFIG", c.named)
		if file, passedOver := Fence(dir + "/bundle").Config(dir + c.cwd); file != dir+c.file || strings.TrimPrefix(passedOver, dir) != c.passedOver {
			t.Errorf("%+v: got %q and %q", c, file, passedOver)
		}
	}
}

func TestProbeOfAnAnsibleThatDoesNotStart(t *testing.T) {
	for script, want := range map[string]string{
		"#!/gone/python\n":                        "its interpreter /gone/python does not exist",
		"#!/bin/sh\nexit 0\n":                     "it exited without any output",
		"#!/bin/sh\necho 'ERROR! bad'; echo more": "ERROR! bad",
	} {
		t.Setenv("PATH", programs(t, map[string]string{"ansible-playbook": script}))
		if got := Fence("").Probe(t.Context(), nil); got.Error != want || !got.Broken {
			t.Errorf("%q: got %+v", script, got)
		}
	}
	t.Setenv("PATH", t.TempDir())
	if got := Fence("").Probe(t.Context(), nil); got != nil {
		t.Errorf("with no Ansible: %+v", got)
	}
}
