package change

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/node/mounts"
	"github.com/gapready/gapready/iso"
)

// site is a folder with a tree to change in "node", images in "images" and the journal in "state".
type site string

func (s site) at(name string) string    { return filepath.Join(string(s), "node", name) }
func (s site) image(name string) string { return filepath.Join(string(s), "images", name) }
func (s site) state() string            { return filepath.Join(string(s), "state") }

// scenario is a tree, a plan, and the tree that the plan must make of it. Trees are spelled as for rig.Write.
type scenario struct {
	name          string
	before, after map[string]string
	changes       func(s site) []plan.Change
}

const (
	gbk     = "\xd6\xd0\xce\xc4"
	webhook = `{"kind":"Webhook","metadata":{"name":"dead"},"webhooks":[{"timeoutSeconds":30}]}`
)

func imageFiles() map[string]string {
	return map[string]string{"repodata/repomd.xml": "<repomd/>", "a.rpm": strings.Repeat("rpm", 3000), "latest.rpm": "-> a.rpm", "empty/": ""}
}

func with(base map[string]string, prefix string, more map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, base)
	for name, content := range more {
		all[prefix+name] = content
	}
	return all
}

func scenarios() []scenario {
	return []scenario{{
		name:   "links",
		before: map[string]string{"仓库 1/7.6.iso": "-> gone" + gbk, "仓库 1/7.9.iso": "a saved error page"},
		after: map[string]string{
			"仓库 1/7.6.iso": "-> 7.7.iso", "仓库 1/" + gbk: "-> 7.7.iso", "仓库 1/7.9.iso": "-> 7.7.iso",
			"仓库 1/gapready-1.7.9.iso.bak": "a saved error page",
		},
		changes: func(s site) []plan.Change {
			return []plan.Change{
				plan.Retarget(s.at("仓库 1/7.6.iso"), "gone"+gbk, "7.7.iso"), plan.NewLink(s.at("仓库 1/"+gbk), "7.7.iso"),
				plan.SetAside(s.at("仓库 1/7.9.iso")), plan.NewLink(s.at("仓库 1/7.9.iso"), "7.7.iso"),
			}
		},
	}, {
		name:   "files",
		before: map[string]string{"etc/fstab": "a\r\n"},
		after:  map[string]string{"etc/fstab": "a\r\nb\r\nc", "etc/yum/repos/x.repo": "[x]"},
		changes: func(s site) []plan.Change {
			return []plan.Change{
				plan.EditFile(s.at("etc/fstab"), []byte("a\r\n"), []byte("a\r\nb\r\n")),
				plan.NewFile(s.at("etc/yum/repos/x.repo"), []byte("[x]"), 0o644),
				plan.EditFile(s.at("etc/fstab"), []byte("a\r\nb\r\n"), []byte("a\r\nb\r\nc")),
			}
		},
	}, {
		name:   "nested backup",
		before: map[string]string{"repos/local.repo": "installer", "repos.old/base.repo": "on", "repos.old/repos/older.repo": "nested"},
		after:  map[string]string{"repos/base.repo": "off", "nested/older.repo": "nested", "gapready-1.repos.bak/local.repo": "installer"},
		changes: func(s site) []plan.Change {
			return []plan.Change{
				plan.Move(s.at("repos.old/repos"), s.at("nested")), plan.SetAside(s.at("repos")), plan.Move(s.at("repos.old"), s.at("repos")),
				plan.EditFile(s.at("repos/base.repo"), []byte("on"), []byte("off")),
			}
		},
	}, {
		name:   "extract over an older copy",
		before: map[string]string{"mnt/repo/" + gbk: "old"},
		after:  with(map[string]string{"mnt/gapready-1.repo.bak/" + gbk: "old"}, "mnt/repo/", imageFiles()),
		changes: func(s site) []plan.Change {
			return []plan.Change{plan.SetAside(s.at("mnt/repo")), plan.Extract(s.at("mnt/repo"), s.image("a.iso"))}
		},
	}, {
		name:   "cluster",
		before: map[string]string{"cluster/one": webhook, "cluster/two": webhook},
		after:  map[string]string{"cluster/": ""},
		changes: func(site) []plan.Change {
			object := []byte(strings.Replace(webhook, `"name"`, `"uid":"u1","resourceVersion":"7","name"`, 1))
			return []plan.Change{plan.DeleteObject("here", "/one", object), plan.DeleteObject("here", "/two", object)}
		},
	}}
}

func scenarioNamed(name string) scenario {
	all := append(scenarios(), mountScenarios()...)
	return all[slices.IndexFunc(all, func(s scenario) bool { return s.name == name })]
}

// mountScenarios need a kernel with iso9660, and the mounts that the tests with one make first.
func mountScenarios() []scenario {
	return []scenario{{
		name:    "mount",
		changes: func(s site) []plan.Change { return []plan.Change{plan.Mount(s.at("mnt/a b"), s.image("a.iso"))} },
	}, {
		name: "restack",
		changes: func(s site) []plan.Change {
			at := s.at("stack")
			return []plan.Change{plan.Unmount(at, s.image("b.iso")), plan.Unmount(at, s.image("a.iso")), plan.Mount(at, s.image("a.iso"))}
		},
	}}
}

// newSite prefers memory to a disk, where the thousands of syncs in these tests would take minutes.
func newSite(t testing.TB, files map[string]string) site {
	t.Helper()
	dir, err := os.MkdirTemp("/dev/shm", "gapready-test-")
	if err != nil {
		dir, err = os.MkdirTemp("", "gapready-test-")
	}
	rig.Must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return siteIn(t, dir, files)
}

func siteIn(t testing.TB, dir string, files map[string]string) site {
	t.Helper()
	dir, err := filepath.EvalSymlinks(dir)
	rig.Must(t, err)
	rig.Write(t, dir, with(map[string]string{"node/": "", "images/": ""}, "node/", files))
	writeImage(t, site(dir).image("a.iso"), imageFiles())
	return site(dir)
}

func writeImage(t testing.TB, path string, files map[string]string) {
	t.Helper()
	var entries []iso.Entry
	for _, name := range slices.Sorted(maps.Keys(files)) {
		content := files[name]
		entry := iso.Entry{Path: strings.TrimSuffix(name, "/")}
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			entry.Mode, entry.Target = fs.ModeSymlink, target
		} else if entry.Path != name {
			entry.Mode = fs.ModeDir
		} else {
			entry.Size, entry.Open = int64(len(content)), func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content)), nil }
		}
		entries = append(entries, entry)
	}
	file, err := os.Create(path)
	rig.Must(t, err)
	rig.Must(t, errors.Join(iso.WriteEntries(file, entries, "TEST"), file.Close()))
}

func (s site) connect(context.Context) (Cluster, error) { return folderCluster(s.at("cluster")), nil }

func (s site) apply(ctx context.Context, changes ...plan.Change) ([]plan.Step, error) {
	journal, err := Open(s.state())
	if err != nil {
		return nil, err
	}
	defer journal.Close()
	journal.Connect = s.connect
	return journal.Apply(ctx, "gapready fix", changes)
}

func (s site) mustApply(t testing.TB, changes ...plan.Change) []plan.Step {
	t.Helper()
	steps, err := s.apply(t.Context(), changes...)
	rig.Must(t, err)
	return steps
}

func (s site) undo(ctx context.Context, leave ...string) (*Undoing, error) {
	return Undo(ctx, s.state(), UndoOptions{Leave: leave, Connect: s.connect})
}

func (s site) mustUndo(t testing.TB, leave ...string) *Undoing {
	t.Helper()
	undoing, err := s.undo(t.Context(), leave...)
	rig.Must(t, err)
	return undoing
}

// snapshot is the node's tree, with the mounts in it.
func (s site) snapshot(t testing.TB) map[string]string {
	t.Helper()
	tree := rig.Tree(t, s.at(""))
	all, err := mounts.List()
	rig.Must(t, err)
	for _, m := range all {
		if rest, ok := within(m.Target, s.at("")); ok {
			tree["mounts at "+rest] += fmt.Sprintln(filepath.Base(nameOf(m)), m.Type, m.Options, m.FSOptions)
		}
	}
	return tree
}

func (s site) want(t testing.TB, when string, snapshot map[string]string) {
	t.Helper()
	if diff := cmp.Diff(snapshot, s.snapshot(t)); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", when, diff)
	}
}

func (s site) wantFiles(t testing.TB, files map[string]string) {
	t.Helper()
	s.want(t, "the tree", newSite(t, files).snapshot(t))
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got the error %v, want one with %q", err, part)
		}
	}
}

// folderCluster keeps objects as files, so that they outlast a killed process. internal/cluster tests a real server.
type folderCluster string

func (folderCluster) Identity(context.Context) (string, error) { return "here", nil }

func (c folderCluster) Get(_ context.Context, path string) ([]byte, error) {
	return os.ReadFile(string(c) + path)
}

func (c folderCluster) Delete(_ context.Context, path, uid, version string) error {
	if uid != "u1" || version != "7" {
		return errors.New("precondition failed")
	}
	return os.Remove(string(c) + path)
}

func (c folderCluster) Create(_ context.Context, path string, object []byte) error {
	temp := filepath.Join(string(c), "../../object")
	if err := os.WriteFile(temp, object, 0o644); err != nil {
		return err
	}
	return os.Rename(temp, string(c)+path)
}
