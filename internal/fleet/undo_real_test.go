//go:build real

package fleet_test

import (
	"encoding/json"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/rig"
)

// fixWithLink changes the nodes, and makes a link in the bundle that bundleFor wrote.
const fixWithLink = "fix bundle -i bundle/config.yaml --profile profile.yaml --clean --disable-online --ignore mount --strict=false"

// bundleFor writes a bundle that has the config, and an ISO that needs a link. It returns the bundle's tree.
func (l *lab) bundleFor(hosts ...host) map[string]string {
	l.hosts(hosts...)
	debs := l.t.TempDir()
	rig.Write(l.t, debs, map[string]string{"socat/DEBIAN/control": "Package: socat\nVersion: 1\nArchitecture: amd64\nMaintainer: -\nDescription: -\n"})
	rig.Run(l.t, "sh", "-c", `cd "$0" && dpkg-deb -b socat && rm -r socat && dpkg-scanpackages . | gzip >Packages.gz`, debs)
	rig.Write(l.t, l.dir, map[string]string{
		"bundle/Repos/": "", "bundle/config.yaml": l.read("config.yaml"),
		"profile.yaml": `{schema: 1, name: own, packages: {required: {all: [socat]}}, images: {folder: Repos, rules: [{when: {id: ubuntu}, path: "ubuntu-{release}-amd64.iso"}]}}`,
	})
	rig.Run(l.t, "genisoimage", "-quiet", "-r", "-o", l.dir+"/bundle/Repos/ubuntu-18.04.2-amd64.iso", debs)
	return rig.Tree(l.t, l.dir+"/bundle")
}

func (l *lab) hasLink() bool {
	_, err := os.Lstat(l.dir + "/bundle/Repos/ubuntu-18.04.4-amd64.iso")
	return err == nil
}

// asVersion020 rewrites the first run in the lab's journal as version 0.2.0 recorded it.
func (l *lab) asVersion020() {
	var record map[string]any
	rig.Must(l.t, json.Unmarshal([]byte(l.read("state/fleet/000001.json")), &record))
	for _, field := range []string{"after", "dir", "direct"} {
		delete(record, field)
	}
	old, err := json.Marshal(record)
	rig.Must(l.t, err)
	untagged := strings.Replace(l.read("state/000001.json"), record["id"].(string)+"-controller", "", 1)
	rig.Write(l.t, l.dir, map[string]string{"state/fleet/000001.json": string(old), "state/000001.json": untagged})
}

func TestRealPlainUndoTakesBackAWholeRun(t *testing.T) {
	l := newLabWithoutAnsible(t)
	one, two := l.start(withDebris()), l.start(withDebris())
	before := l.bundleFor(host{"one", one, "root"}, host{"two", two, "ops"})
	for _, c := range []struct {
		name string
		undo func()
	}{
		{"a record of version 0.2.0", func() {
			l.asVersion020()
			l.run(0, "undo", "On one, two:")
		}},
		{"from another folder", func() {
			undo := l.command("undo", "--state-dir", l.dir+"/state")
			undo.Dir = "/"
			rig.Output(t, undo)
		}},
		{"the nodes first", func() {
			l.run(0, "undo --dry-run", "ubuntu-18.04.4-amd64.iso", "On one, two:")
			l.run(0, "undo -i bundle/config.yaml", "also changed the bundle")
			l.run(0, "undo", "ubuntu-18.04.4-amd64.iso")
		}},
	} {
		l.run(0, fixWithLink, "undo --state-dir state\n")
		if !l.hasLink() || l.difference(two) == "" {
			t.Fatalf("%s: the run changed too little", c.name)
		}
		c.undo()
		l.expectRestored(one, two)
		if diff := cmp.Diff(before, rig.Tree(t, l.dir+"/bundle")); diff != "" {
			t.Errorf("%s: the bundle is not as it was:\n%s", c.name, diff)
		}
		l.run(0, "undo", "Nothing to undo")
	}
}

func TestRealPlainUndoTakesOneRunAtATime(t *testing.T) {
	l := newLabWithoutAnsible(t)
	n := l.start(withDebris())
	l.bundleFor(host{"one", n, "root"})
	const link = "fix bundle -i bundle/config.yaml --profile profile.yaml --ignore mount --ignore leftovers --ignore repo.sources --strict=false"
	for _, linkIsNewer := range []bool{true, false} {
		runs := map[bool][]string{true: {cure, link}, false: {link, cure}}[linkIsNewer]
		l.run(0, runs[0])
		l.run(0, runs[1])
		l.run(0, "undo")
		if l.hasLink() == linkIsNewer || (l.difference(n) != "") != linkIsNewer {
			t.Errorf("after %q, undo must take back only the last", runs)
		}
		l.run(0, "undo", "Undone")
		l.expectRestored(n)
	}
}

func TestRealUndoFindsTheRunOfABundleThatMoved(t *testing.T) {
	l := newLabWithoutAnsible(t)
	n, stranger := l.start(withDebris()), l.start(withDebris())
	l.hosts(host{"one", stranger, "root"})
	other := l.read("config.yaml")
	l.hosts(host{"one", n, "root"})
	rig.Write(t, l.dir, map[string]string{"other.yaml": other, "old/config.yaml": l.read("config.yaml")})
	l.hostsFile = "old/config.yaml"

	l.run(0, cure)
	l.run(0, "undo -i config.yaml", "On one:") // a copy
	l.expectRestored(n)

	l.run(0, cure)
	rig.Must(t, os.Rename(l.dir+"/old", l.dir+"/new"))
	l.run(4, "undo", "no longer exists", "-i FILE")
	l.run(4, "undo -i old/config.yaml", "may still be in effect")
	l.run(4, "undo -i other.yaml", "another machine")
	l.run(0, "undo -i new/config.yaml", "On one:")
	l.expectRestored(n, stranger)
}

func TestRealAnInterruptedFixNamesTheNodesThatItChanged(t *testing.T) {
	eachTransport(t, func(t *testing.T, l *lab) {
		// Only a repair asks who it runs as.
		done, waiting := l.start(withDebris()), l.start(withDebris())
		stuck := l.start(with(withDebris(), map[string]string{"opt/bin/id": "#!/bin/sh\n[ -e /hold ] || exec /usr/bin/id -u\nwhile [ -e /hold ]; do sleep 0.1; done; echo 1\n"}))
		l.hosts(host{"a-done", done, "root"}, host{"b-stuck", stuck, "root"}, host{"c-waiting", waiting, "root"})
		cmd := l.command(l.fields("fix --node-only -i HOSTS --disable-online --forks 1 --state-dir state")...)
		rig.Write(t, done.root, map[string]string{"etc/apt/sources.list": publicSource})
		l.settle(done.root)
		rig.Write(t, stuck.root, map[string]string{"hold": ""})
		var stderr strings.Builder
		cmd.Stderr = &stderr
		rig.Must(t, cmd.Start())
		defer cmd.Process.Kill() //nolint:errcheck // it has ended by then, unless the test failed
		rig.WaitFor(t, "the second node to be asked", func() bool { return strings.Contains(strings.Join(stuck.processes(), " "), "/opt/bin/id") })
		rig.Must(t, cmd.Process.Signal(syscall.SIGINT))
		_ = cmd.Wait()
		rig.Must(t, os.Remove(stuck.root+"/hold"))
		for _, want := range []string{"interrupted", "undo --state-dir state", "Changed: a-done\n", "possibly changed: b-stuck"} {
			if !strings.Contains(stderr.String(), want) || cmd.ProcessState.ExitCode() != 4 {
				t.Errorf("want exit code 4 and %q, got %s:\n%s", want, cmd.ProcessState, &stderr)
			}
		}
		expectIdle(t, done, stuck, waiting)
		l.run(0, "undo", "On a-done:")
		l.expectRestored(done, stuck, waiting)
		l.expectNoTrace()
	})
}
