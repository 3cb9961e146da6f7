package change

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/dev/rig"
)

// schema1File is frozen: users have journals like it, and every later version must undo them.
func schema1File(t testing.TB) string {
	data, err := os.ReadFile(rig.Source("testdata", "schema1", "journal.json"))
	rig.Must(t, err)
	return string(data)
}

// schema1Changes has every kind and every field.
func schema1Changes() []plan.Change {
	absent, folder := plan.State{Type: plan.Absent}, plan.State{Type: plan.Dir, Mode: 0o755, Owner: "0:0"}
	file := func(content string) plan.State {
		label := map[string][]byte{"security.selinux": []byte("system_u:object_r:etc_t:s0\x00")}
		return measured(plan.State{Type: plan.File, Content: []byte(content), Mode: 0o644, Owner: "0:4", Xattrs: label})
	}
	tree := map[string]plan.State{
		"a" + gbk + ".rpm": {Type: plan.File, Mode: 0o644, Owner: "0:0", Size: 3, SHA256: file("rpm").SHA256},
		"latest.rpm":       {Type: plan.Link, Target: "a" + gbk + ".rpm", Owner: "0:0"},
	}
	stale := &plan.MountState{
		Type: "iso9660", Options: []string{"ro", "relatime"}, FSOptions: []string{"ro", "blocksize=2048"},
		Lost: "its image had been deleted or replaced", Below: []string{"/data/" + gbk + ".iso"},
	}
	return []plan.Change{
		{Kind: plan.KindSymlink, Path: "/data/仓库 1/7.8.iso", Before: plan.State{Type: plan.Link, Target: `..\7.6.iso`, Owner: "1000:1000"}, After: plan.State{Type: plan.Link, Target: "7.7.iso", Owner: "1000:1000"}},
		{Kind: plan.KindFile, Path: "/etc/fstab", Before: file("old\r\n"), After: file("old\r\nnew\r\n")},
		{Kind: plan.KindMove, Path: "/srv/old", Before: plan.State{Type: plan.Dir, Mode: 0o775 | os.ModeSetgid, Owner: "0:50", Tree: tree}, After: plan.State{Type: plan.Absent, Target: "/srv/gapready-1.old.bak"}},
		{Kind: plan.KindMkdir, Path: "/mnt/gapready", Before: absent, After: folder},
		{Kind: plan.KindExtract, Path: "/mnt/gapready/copy", Before: absent, After: plan.State{Type: plan.Dir, Target: "/data/a.iso", Mode: 0o755, Owner: "0:0", Tree: tree}},
		{Kind: plan.KindUnmount, Path: "/mnt/repo", Before: plan.State{Type: plan.Mounted, Target: "/data/a.iso", Mount: stale}, After: absent},
		{Kind: plan.KindMount, Path: "/mnt/gapready/a", Before: absent, After: plan.State{Type: plan.Mounted, Target: "/data/a.iso"}},
		{Kind: plan.KindDelete, Path: "/apis/example.org/v1/webhooks/dead", Before: plan.State{Type: plan.Object, Target: "6f1c", Content: []byte(webhook)}, After: absent},
	}
}

func TestSchema1IsReadWhole(t *testing.T) {
	e, err := decode([]byte(schema1File(t)))
	rig.Must(t, err)
	if e.reached != 7 || e.command != "gapready fix /data" || !e.time.Equal(time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)) {
		t.Errorf("got %d, %q, %v", e.reached, e.command, e.time)
	}
	if diff := cmp.Diff(schema1Changes(), e.changes); diff != "" {
		t.Error(diff)
	}
}

func TestABadJournalIsRefusedByName(t *testing.T) {
	good := schema1File(t)
	edit := func(old, text string) string { return strings.Replace(good, old, text, 1) }
	for _, test := range []struct{ content, want string }{
		{"", "damaged"},
		{good[:len(good)/2], "damaged"},
		{strings.Repeat("[", 1<<20), "damaged"},
		{"{}", "no schema number"},
		{`{"reached": 3, "changes": {}, "schema": 2}`, "schema 2 and this gapready reads up to 1"},
		{edit("00000007", "00000009"), `has 8 changes but says that "00000009" were reached`},
		{edit("00000007", "7"), "were reached"},
		{edit(`"mkdir"`, `"format"`), `kind "format"`},
		{edit(`"/etc/fstab"`, `"etc/fstab"`), "not a plain absolute path"},
		{edit(`"/mnt/gapready/copy"`, `"/"`), "not a plain absolute path"},
		{edit("b2xkDQo=", "b2xlDQo="), "content of /etc/fstab does not match its checksum"},
		{edit(`\\xd6`, `\\q`), "badly escaped"},
		{edit(`"mount": {`, `"other": {`), "incomplete"},
	} {
		s := newSite(t, nil)
		s.mustApply(t, plan.NewLink(s.at("link"), "x"))
		rig.Write(t, s.state(), map[string]string{"000002.json": test.content})
		_, err := s.undo(t.Context())
		wantError(t, err, s.state()+"/000002.json", test.want)
		if !errors.Is(err, ErrBadJournal) {
			t.Errorf("%v is not ErrBadJournal", err)
		}
		s.wantFiles(t, map[string]string{"link": "-> x"}) // the run before it must not be undone instead
	}
}

func TestAReformattedJournalStillWorks(t *testing.T) {
	s := newSite(t, nil)
	s.mustApply(t, plan.NewLink(s.at("a/link"), "x"))
	data, err := os.ReadFile(entryPath(s.state(), 1))
	rig.Must(t, err)
	rig.Write(t, s.state(), map[string]string{"000001.json": strings.ReplaceAll(string(data), "\n", "\r\n\t"), "notes.json": "", "2.json": ""})
	s.mustUndo(t)
	s.wantFiles(t, nil)
	if s.mustUndo(t) != nil {
		t.Error("the run is still in effect")
	}
}

func FuzzJournal(f *testing.F) {
	f.Add([]byte(schema1File(f)))
	for _, c := range schema1Changes() {
		data, err := (&entry{changes: []plan.Change{c}, reached: 1}).encode()
		rig.Must(f, err)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		e, err := decode(data)
		if err != nil {
			return
		}
		for _, c := range e.changes[:e.reached] {
			if c.String() == "" || c.Reversal() == "" || describe(c.Before) == "" {
				t.Fatalf("%+v cannot be described", c)
			}
		}
		written, err := e.encode()
		if err != nil {
			return // a time that JSON can read but not write
		}
		again, err := decode(written)
		rig.Must(t, err)
		if diff := cmp.Diff(e.changes, again.changes, cmpopts.EquateEmpty()); diff != "" {
			t.Fatal(diff)
		}
	})
}
