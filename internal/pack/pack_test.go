package pack

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/repo"
	"github.com/gapready/gapready/iso"
	"github.com/gapready/gapready/osdetect"
)

// sampleIn writes a sample package into dir and returns its path.
func sampleIn(t testing.TB, dir string, family osdetect.Family, p SamplePackage) string {
	t.Helper()
	name, data, err := SampleFile(family, p)
	rig.Must(t, err)
	rig.Write(t, dir, map[string]string{name: string(data)})
	return filepath.Join(dir, name)
}

// sampleOf returns the bytes of a sample package. An arch that only Debian uses makes it a Debian package.
func sampleOf(t testing.TB, name, version, arch string, requires ...string) string {
	t.Helper()
	family := osdetect.RPM
	if slices.Contains([]string{"amd64", "arm64", "all"}, arch) {
		family = osdetect.Debian
	}
	_, data, err := SampleFile(family, SamplePackage{Name: name, Version: version, Arch: arch, Requires: requires})
	rig.Must(t, err)
	return string(data)
}

// workIn makes a working folder with these files, and old.iso from those under old/.
func workIn(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	rig.Write(t, ".", files)
	if _, err := os.Stat("old"); err == nil {
		rig.Must(t, iso.Write("old.iso", "old", ""))
	}
}

func mustPack(t testing.TB, output string, sources ...string) (Result, *iso.Image) {
	t.Helper()
	result, err := Pack(t.Context(), Options{Output: output, Sources: sources})
	rig.Must(t, err)
	return result, openImage(t, output)
}

func openImage(t testing.TB, path string) *iso.Image {
	t.Helper()
	image, err := iso.Open(path)
	rig.Must(t, err)
	t.Cleanup(func() { image.Close() })
	return image
}

func glob(t testing.TB, fsys fs.FS, pattern string) []string {
	t.Helper()
	names, err := fs.Glob(fsys, pattern)
	rig.Must(t, err)
	return names
}

func readFile(t testing.TB, fsys fs.FS, name string) string {
	t.Helper()
	data, err := fs.ReadFile(fsys, name)
	rig.Must(t, err)
	return string(data)
}

func same[T any](t testing.TB, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// unchanged returns a check that the working folder is as it is now.
func unchanged(t *testing.T) func() {
	before := rig.Tree(t, ".")
	return func() { t.Helper(); same(t, before, rig.Tree(t, ".")) }
}

func TestPackJoinsImagesFoldersAndFiles(t *testing.T) {
	for arch, want := range map[string][]string{
		"x86_64": {"a-1-1.x86_64.rpm", "a-2-1.x86_64.rpm", "b-1-1.x86_64.rpm", "c-1-1.x86_64.rpm", "repodata"},
		"amd64":  {"Packages", "Packages.gz", "Release", "a_1-1_amd64.deb", "a_2-1_amd64.deb", "b_1-1_amd64.deb", "c_1-1_amd64.deb"},
	} {
		t.Run(arch, func(t *testing.T) {
			workIn(t, map[string]string{
				"old/Packages/CUT_NAME": sampleOf(t, "a", "1-1", arch),
				"old/README":            "text",
				"新 的/deep/a":            sampleOf(t, "a", "3:2-1", arch),
				"新 的/\xd7\xa2":          sampleOf(t, "a", "1-1", arch),
				"新 的/link":              "-> ../elsewhere",
				"新 的/loop":              "-> .",
				"新 的/._a.rpm":           "\x00\x05\x16\x07 from macOS",
				"新 的/a-1-1.src.rpm":     "source",
				"elsewhere":             sampleOf(t, "b", "1-1", arch),
				"loose":                 sampleOf(t, "c", "1-1", arch),
			})
			rig.Must(t, syscall.Mkfifo("新 的/pipe", 0o644))
			untouched, out := unchanged(t), t.TempDir()
			result, image := mustPack(t, filepath.Join(out, "new.iso"), "old.iso", "新 的", "loose")
			untouched()

			same(t, want, glob(t, image, "*"))
			same(t, []string{
				"Skipped 1 source RPM: 新 的/a-1-1.src.rpm.",
				"Skipped 4 other files: old.iso:README, 新 的/._a.rpm, 新 的/loop and 1 more.",
			}, result.Notes)
			same(t, []string{"new.iso", "new.iso.sha256sum.txt"}, glob(t, os.DirFS(out), "*"))
			data := readFile(t, os.DirFS(out), "new.iso")
			same(t, fmt.Sprintf("%x  new.iso\n", sha256.Sum256([]byte(data))), readFile(t, os.DirFS(out), "new.iso.sha256sum.txt"))
			same(t, int64(len(data)), result.Size)

			repository, err := repo.Read(t.Context(), image, "amd64")
			rig.Must(t, err)
			wrong, err := repo.Verify(t.Context(), image, repository, nil)
			if repository.Index.Len() != 4 || result.Packages != 4 || len(repository.Damaged)+len(wrong) > 0 || err != nil {
				t.Errorf("check would see %d packages, %v, %v, %v", repository.Index.Len(), repository.Damaged, wrong, err)
			}
		})
	}
}

func flip(data string, at int) string {
	changed := []byte(data)
	changed[at] ^= 1
	return string(changed)
}

func TestPackRefusesByName(t *testing.T) {
	rpm, deb := sampleOf(t, "a", "1-1", "x86_64"), sampleOf(t, "a", "1-1", "amd64")
	for want, files := range map[string]map[string]string{
		"RPM and Debian packages are mixed: 1 deb (in/a.deb); 1 rpm (in/a.rpm)": {"in/a.rpm": rpm, "in/a.deb": deb},
		"different architectures are mixed: 1 arm64 (in/c.rpm); 2 amd64 (in/a.rpm and in/b.rpm)": {
			"in/a.rpm": rpm, "in/b.rpm": sampleOf(t, "b", "1-1", "x86_64"), "in/c.rpm": sampleOf(t, "c", "1-1", "aarch64"),
		},
		"1 386 (in/b.rpm); 1 arm64 (in/c.rpm)":                                 {"in/b.rpm": sampleOf(t, "b", "1-1", "i686"), "in/c.rpm": sampleOf(t, "c", "1-1", "aarch64")},
		"in/a.rpm and in/b.rpm are different files for one version (a 1-1 x86": {"in/a.rpm": rpm, "in/b.rpm": sampleOf(t, "a", "0:1-1", "x86_64", "x")},
		"in/a.deb and in/b.deb are different files for one version":            {"in/a.deb": deb, "in/b.deb": sampleOf(t, "a", "0:1-1", "amd64")},
		"in/a.rpm: it is cut short: it has":                                    {"in/a.rpm": rpm[:len(rpm)-1]},
		"in/a.deb: it is cut short: it has":                                    {"in/a.deb": deb[:len(deb)-1]},
		"in/a.rpm: its content does not match":                                 {"in/a.rpm": flip(rpm, len(rpm)-20)},
		"in/a.rpm: its signature header is damaged":                            {"in/a.rpm": flip(rpm, 96+16+7)},
		`in/a.deb: it has "data.tar!" where data.tar should be`:                {"in/a.deb": strings.Replace(deb, "data.tar ", "data.tar!", 1)},
		"in/a.deb: its data.tar.xz is not compressed as its name says":         {"in/a.deb": strings.Replace(deb, "data.tar   ", "data.tar.xz", 1)},
		"in/a.rpm: it is empty; cannot use in/b.DEB: it is a saved web page":   {"in/a.rpm": "", "in/b.DEB": "<html>404</html>"},
		"in/a.rpm: no such file":                                               {"in/a.rpm": "-> gone"},
		"cannot read in: no such file":                                         {},
		"no RPM or Debian package; Skipped 1 other file: in/README.":           {"in/README": "text"},
	} {
		workIn(t, files)
		untouched := unchanged(t)
		_, err := Pack(t.Context(), Options{Output: "new.iso", Sources: []string{"in"}})
		if _, isSource := errors.AsType[*SourceError](err); !isSource || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
		untouched()
	}
}

func TestPackRefusesADamagedImage(t *testing.T) {
	workIn(t, map[string]string{"old/a.rpm": sampleOf(t, "a", "1-1", "noarch"), "page.ISO": "<html>"})
	rig.Must(t, os.Truncate("old.iso", 100_000))
	_, err := Pack(t.Context(), Options{Output: "new.iso", Sources: []string{"old.iso", "page.ISO"}})
	for _, want := range []string{"old.iso: the ISO is truncated", "page.ISO: not an ISO"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestGoodCopyReplacesADamagedFileOfAnImage(t *testing.T) {
	good := sampleOf(t, "a", "1-1", "x86_64")
	workIn(t, map[string]string{"old/a-1-1.x86_64.rpm": good[:500], "again.rpm": good})
	if _, err := Pack(t.Context(), Options{Output: "new.iso", Sources: []string{"old.iso"}}); err == nil {
		t.Fatal("the damaged file alone was taken")
	}
	result, image := mustPack(t, "new.iso", "old.iso", "again.rpm")
	same(t, good, readFile(t, image, "a-1-1.x86_64.rpm"))
	if len(result.Notes) != 1 || !strings.HasPrefix(result.Notes[0], "Took again.rpm in place of old.iso:a-1-1.x86_64.rpm: it is cut short") {
		t.Errorf("notes: %q", result.Notes)
	}
}

func TestDebIsUnpackedUnlessAnIndexVouchesForIt(t *testing.T) {
	good := sampleOf(t, "a", "1-1", "amd64")
	bad := flip(good, len(good)-1536) // the header of the data archive's only entry
	index := func(of string) string {
		return fmt.Sprintf("Package: a\nVersion: 1-1\nArchitecture: amd64\nFilename: a.deb\nSize: 1\nSHA256: %x\n", sha256.Sum256([]byte(of)))
	}
	for packages, refused := range map[string]bool{"": true, index(good): true, index(bad): false} {
		workIn(t, map[string]string{"in/a.deb": bad, "in/Packages": packages})
		if _, err := Pack(t.Context(), Options{Output: "new.iso", Sources: []string{"in"}}); (err != nil) != refused {
			t.Errorf("with the index %q: %v", packages, err)
		}
	}
}

func TestDamageThatOnlyTheSourcesIndexShowsIsRefused(t *testing.T) {
	// These bytes are in an RPM's lead, and in the padding of an uncompressed Debian package.
	for arch, at := range map[string]func(size int) int{"x86_64": func(int) int { return 20 }, "amd64": func(size int) int { return size - 1100 }} {
		good := sampleOf(t, "a", "1-1", arch)
		workIn(t, map[string]string{"good": good})
		_, image := mustPack(t, "first.iso", "good")
		name := glob(t, image, "a?1*")[0]
		rig.Must(t, os.CopyFS("old", image))
		rig.Write(t, "old", map[string]string{name: flip(good, at(len(good)))})
		rig.Must(t, iso.Write("old.iso", "old", ""))
		if _, err := Pack(t.Context(), Options{Output: "new.iso", Sources: []string{"old.iso"}}); err == nil || !strings.Contains(err.Error(), "its source's index") {
			t.Errorf("%s: got %v", arch, err)
		}
		_, image = mustPack(t, "new.iso", "old.iso", "good")
		same(t, good, readFile(t, image, name))
	}
}

func TestFileNamesAreSafeAndDistinct(t *testing.T) {
	workIn(t, map[string]string{
		"in/1": sampleOf(t, "a", "1-1", "x86_64"),
		"in/2": sampleOf(t, "a", "2:1-1", "x86_64"),
		"in/3": sampleOf(t, "a", "1-1", "i686"),
		"in/4": sampleOf(t, "../<b>&\x1b\xe9", "1^git%-1", "noarch", "x\x01\"y"),
		"in/5": sampleOf(t, strings.Repeat("long", 60), "1-1", "noarch"),
	})
	_, image := mustPack(t, "new.iso", "in")
	for _, pattern := range []string{"a-1-1.x86_64.rpm", "a-1-1.x86_64.?*.rpm", "a-1-1.i686.rpm", "..__b____-1_git_-1.noarch.rpm", "longlong*.rpm"} {
		if len(glob(t, image, pattern)) != 1 {
			t.Errorf("no %s in %q", pattern, glob(t, image, "*"))
		}
	}
	if repository, err := repo.Read(t.Context(), image, ""); err != nil || repository.Index.Len() != 5 || len(repository.Damaged) > 0 {
		t.Errorf("check would see %+v, %v", repository, err)
	}
}

func TestPackOverwritesNothing(t *testing.T) {
	workIn(t, map[string]string{"a.rpm": sampleOf(t, "a", "1-1", "noarch"), "file.iso": "x", "link.iso": "-> gone", "sum.iso.sha256sum.txt": "x"})
	defer unchanged(t)()
	for output, want := range map[string]error{"file.iso": fs.ErrExist, "link.iso": fs.ErrExist, "sum.iso": fs.ErrExist, "absent/new.iso": fs.ErrNotExist} {
		if _, err := Pack(t.Context(), Options{Output: output, Sources: []string{"a.rpm"}}); !errors.Is(err, want) {
			t.Errorf("%s: got %v", output, err)
		}
	}
}

// packWith runs act once, when a stage first reports.
func packWith(ctx context.Context, source, stage string, act func()) error {
	_, err := Pack(ctx, Options{Output: "new.iso", Sources: []string{source}, Progress: func(now string, _, _ int64) {
		if now == stage {
			stage = ""
			act()
		}
	}})
	return err
}

func TestInterruptLeavesNothing(t *testing.T) {
	workIn(t, map[string]string{"a.rpm": sampleOf(t, "a", "1-1", "noarch"), "tmp/": ""})
	temp, err := filepath.Abs("tmp")
	rig.Must(t, err)
	t.Setenv("TMPDIR", temp)
	defer unchanged(t)()
	for _, stage := range []string{"reading", "writing"} {
		ctx, cancel := context.WithCancel(t.Context())
		if err := packWith(ctx, "a.rpm", stage, cancel); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", stage, err)
		}
	}
}

func TestWhatHappensMeanwhileIsNoticed(t *testing.T) {
	rpm := sampleOf(t, "a", "1-1", "noarch")
	for want, files := range map[string]map[string]string{
		"differs from the original": {"a.rpm": flip(rpm, 300)},
		"changed its size":          {"a.rpm": rpm + "more"},
		"file exists":               {"new.iso": "someone else's"},
	} {
		workIn(t, map[string]string{"a.rpm": rpm})
		err := packWith(t.Context(), "a.rpm", "writing", func() { rig.Write(t, ".", files) })
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
		for _, name := range glob(t, os.DirFS("."), "*") {
			if name != "a.rpm" && readFile(t, os.DirFS("."), name) != files["new.iso"] {
				t.Errorf("%s: %s was left", want, name)
			}
		}
	}
}

// bigSource is a folder of about 6 MB, with one package that is larger than any buffer.
func bigSource(t *testing.T) map[string]string {
	files := map[string]string{"in/big": sampleOf(t, "big", "1-1", "noarch", "rpmlib("+strings.Repeat("x", 4*readBufferSize))}
	for i := range 60 {
		files[fmt.Sprint("in/", i)] = sampleOf(t, fmt.Sprint("p", i), "1-1", "noarch", "rpmlib("+strings.Repeat("x", i*3_000))
	}
	return files
}

func TestLargeImageIsHashedAndReadBack(t *testing.T) {
	files := bigSource(t)
	workIn(t, files)
	result, _ := mustPack(t, "whole.iso", "in")
	same(t, fmt.Sprintf("%x", sha256.Sum256([]byte(readFile(t, os.DirFS("."), "whole.iso")))), result.SHA256)

	for _, name := range []string{"in/big", "in/9"} { // the first and the last
		err := packWith(t.Context(), "in", "writing", func() { rig.Write(t, ".", map[string]string{name: flip(files[name], 5000)}) })
		if err == nil || !strings.Contains(err.Error(), "differs from the original") {
			t.Errorf("%s changed: got %v", name, err)
		}
		rig.Write(t, ".", map[string]string{name: files[name]})
	}
}

func TestWriteThatFailsHalfWayLeavesNothing(t *testing.T) {
	workIn(t, bigSource(t))
	defer unchanged(t)()
	var limit syscall.Rlimit
	rig.Must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	err := packWith(t.Context(), "in", "writing", func() {
		rig.Must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 3 << 20, Max: limit.Max}))
	})
	rig.Must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	if !errors.Is(err, syscall.EFBIG) {
		t.Errorf("got %v", err)
	}
}

func TestSecondRunIsRefusedButAKilledOneIsClearedUp(t *testing.T) {
	workIn(t, map[string]string{"a.rpm": sampleOf(t, "a", "1-1", "noarch"), rootfs.TempName("new.iso"): "half an ISO"})
	var second error
	rig.Must(t, packWith(t.Context(), "a.rpm", "writing", func() { second = packWith(t.Context(), "a.rpm", "", nil) }))
	if second == nil || !strings.Contains(second.Error(), "another gapready is writing it") {
		t.Errorf("the second run: %v", second)
	}
	same(t, []string{"a.rpm", "new.iso", "new.iso.sha256sum.txt"}, glob(t, os.DirFS("."), "*"))
}

func TestProgressEndsAtItsTotal(t *testing.T) {
	workIn(t, map[string]string{"in/a.rpm": sampleOf(t, "a", "1-1", "noarch"), "in/other": strings.Repeat("x", 999)})
	left := map[string]int64{}
	_, err := Pack(t.Context(), Options{Output: "new.iso", Sources: []string{"in"}, Progress: func(stage string, done, total int64) { left[stage] = total - done }})
	rig.Must(t, err)
	same(t, map[string]int64{"reading": 0, "writing": 0}, left)
}

func TestReleaseDateIsPastButAfterTheSources(t *testing.T) {
	recent := time.Now().Add(-time.Hour).Truncate(time.Second).UTC()
	for source, want := range map[string]time.Time{
		"Date: Sat, 1 Feb 2020 10:00:00 UTC\n":           time.Now().Add(-24 * time.Hour),
		"Date: " + recent.Format(time.RFC1123Z) + "\r\n": recent.Add(time.Second),
	} {
		workIn(t, map[string]string{"old/a.deb": sampleOf(t, "a", "1-1", "all"), "old/Release": source})
		_, image := mustPack(t, "new.iso", "old.iso")
		line, _, _ := strings.Cut(readFile(t, image, "Release"), "\n")
		if got, err := time.Parse("Date: "+time.RFC1123, line); err != nil || !got.After(recent) && want.After(recent) || got.Sub(want).Abs() > 10*time.Minute {
			t.Errorf("after %q: %q", source, line)
		}
	}
}

func TestUnreadableGroupsAreNoted(t *testing.T) {
	workIn(t, map[string]string{
		"in/a.rpm":             sampleOf(t, "a", "1-1", "noarch"),
		"in/repodata/cut.yaml": "---\ndocument: modulemd\n",
		"in/repodata/repomd.xml": `<repomd><data type="group"><location href="../../secret.xml"/></data>
			<data type="modules"><checksum type="sha256">00</checksum><location href="repodata/cut.yaml"/></data></repomd>`,
	})
	result, image := mustPack(t, "new.iso", "in")
	same(t, []string{
		"Could not keep the groups in in/../../secret.xml: it is outside the source.",
		"Could not keep the modules in in/repodata/cut.yaml: does not match its checksum.",
	}, result.Notes)
	same(t, 4, len(glob(t, image, "repodata/*")))
}

func TestChecksumLineEscapesAsSha256sumDoes(t *testing.T) {
	same(t, `\00  a\\b\nc`+"\n", checksumLine("00", "a\\b\nc"))
}
