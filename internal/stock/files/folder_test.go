package files_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/need"
	"github.com/gapready/gapready/internal/stock/files"
	"github.com/gapready/gapready/manifests"
)

func gzipped(text string) string {
	var data bytes.Buffer
	writer := gzip.NewWriter(&data)
	_, _ = writer.Write([]byte(text)) // a buffer takes everything
	writer.Close()
	return data.String()
}

// tarOf takes names, each followed by its contents.
func tarOf(t *testing.T, members ...string) string {
	var data bytes.Buffer
	archive := tar.NewWriter(&data)
	for member := range slices.Chunk(members, 2) {
		rig.Must(t, archive.WriteHeader(&tar.Header{Name: member[0], Size: int64(len(member[1]))}))
		_, err := archive.Write([]byte(member[1]))
		rig.Must(t, err)
	}
	rig.Must(t, archive.Close())
	return data.String()
}

func folderWith(t *testing.T, tree map[string]string) *files.Folder {
	profile := &manifests.Manifest{Recognise: manifests.Recognise{Program: "setup"}, Artifact: manifests.Artifact{Into: "work", Holds: []string{"bin"}}}
	folder := &files.Folder{Top: t.TempDir(), Dir: "work", Profile: profile, Meter: rig.NoMeter}
	rig.Write(t, folder.Top, tree)
	t.Cleanup(folder.Close)
	return folder
}

func compare(t *testing.T, folder *files.Folder, wanted need.Need) need.Gap {
	needs := []need.Need{wanted}
	_, err := folder.Look(t.Context(), needs, nil)
	rig.Must(t, err)
	return folder.Compare(t.Context(), needs)[0]
}

func TestAFileIsComparedAlikeWhetherPackedOrNot(t *testing.T) {
	armProgram := strings.Replace(rig.EmptyProgram, "\x3e", "\xb7", 1)
	for _, c := range []struct {
		name, at, contents, checksum string
		want                         need.Cause
	}{
		{name: "right checksum", at: "bin/a", contents: "a", checksum: digest.FromString("a").String()},
		{name: "right SHA-512", at: "bin/a", contents: "a", checksum: digest.SHA512.FromString("a").String()},
		{name: "wrong checksum", at: "bin/a", contents: "b", checksum: digest.FromString("a").String(), want: need.WrongChecksum},
		{name: "program", at: "bin/a", contents: rig.EmptyProgram},
		{name: "program for another arch", at: "bin/a", contents: armProgram, want: need.WrongArch},
		{name: "empty", at: "bin/a", want: need.Damaged},
		{name: "web page", at: "bin/a", contents: "\n<html>", want: need.Damaged},
		{name: "archive", at: "bin/a.tgz", contents: gzipped("a")},
		{name: "archive cut short", at: "bin/a.tgz", contents: gzipped("a")[:15], want: need.Damaged},
	} {
		t.Run(c.name, func(t *testing.T) {
			wanted := need.Need{Kind: need.File, At: c.at, Arch: "amd64", Checksum: c.checksum}
			for _, tree := range []map[string]string{{"work/" + c.at: c.contents}, {"all.tgz": gzipped(tarOf(t, c.at, c.contents))}} {
				if gap := compare(t, folderWith(t, tree), wanted); gap.Cause != c.want || (gap.State == need.Present) != (c.want == "") {
					t.Errorf("got %s %q: %s", gap.State, gap.Cause, gap.Detail)
				}
			}
		})
	}
}

func TestAnAbsentFileNamesItsOtherVersions(t *testing.T) {
	folder := folderWith(t, map[string]string{"work/bin/v1.1/arm64/a-1.1": "a", "work/bin/v1.1/arm64/b-1.1": "b"})
	gap := compare(t, folder, need.Need{Kind: need.File, Version: "v1.2", Arch: "amd64", At: "bin/v1.2/amd64/a-1.2"})
	if gap.Cause != need.Absent || !slices.Equal(gap.Instead, []string{"bin/v1.1/arm64/a-1.1"}) {
		t.Errorf("got %q, and instead %v", gap.Cause, gap.Instead)
	}
}

func TestAFileIsHashedAgainOnlyWhenItChanges(t *testing.T) {
	folder := folderWith(t, map[string]string{"work/bin/a": "wrong"})
	var read int64
	folder.Meter = func(_ string, total int64) (func(int64), func()) {
		read += total
		return rig.NoMeter("", 0)
	}
	wanted := need.Need{Kind: need.File, At: "bin/a", Checksum: digest.FromString("a").String()}
	compare(t, folder, wanted)
	if gap := compare(t, folder, wanted); gap.Cause != need.WrongChecksum || read != 5 {
		t.Errorf("got %q after %d bytes", gap.Cause, read)
	}
	rig.Must(t, os.WriteFile(filepath.Join(folder.Top, "work/bin/a"), []byte("a"), 0o644))
	if gap := compare(t, folder, wanted); gap.State != need.Present {
		t.Errorf("the new file is %s", gap.State)
	}
}

func TestWhichTarballIsAWholeArtifact(t *testing.T) {
	plain := tarOf(t, "bin/a", "a")
	whole := gzipped(plain)
	large := strings.Repeat("x", 2<<20)
	for _, c := range []struct {
		name, tarball string
		// ownUnpacker is for an installer that does not call tar.
		ownUnpacker, isNone bool
		want                facts.State
	}{
		{name: "whole", tarball: whole},
		{name: "zeros after it", tarball: whole + strings.Repeat("\x00", 1000)},
		{name: "three zeros after it", tarball: whole + "\x00\x00\x00"},
		{name: "text after it, for tar", tarball: whole + "text", want: facts.Damaged},
		{name: "text after it, for an installer that stops before that", tarball: whole + "text", ownUnpacker: true},
		{name: "two gzip streams", tarball: gzipped(plain[:700]) + gzipped(plain[700:])},
		{name: "cut short", tarball: whole[:len(whole)-1], want: facts.Truncated},
		{name: "wrong CRC", tarball: whole[:len(whole)-8] + "12345678", want: facts.Damaged},
		{name: "no gzip", tarball: plain, want: facts.Damaged},
		{name: "a small foreign file first", tarball: gzipped(tarOf(t, "README", "x", "bin/a", "a"))},
		{name: "a large foreign file first", tarball: gzipped(tarOf(t, "manual.pdf", large, "bin/a", "a"))},
		{name: "a path that leaves the folder", tarball: gzipped(tarOf(t, "bin/a", "a", "../b", "b")), want: facts.Damaged},
		{name: "only foreign files", tarball: gzipped(tarOf(t, "manual.pdf", large)), isNone: true},
		{name: "the installer's own download", tarball: gzipped(tarOf(t, "setup", large)), isNone: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			folder := folderWith(t, map[string]string{"all.tar.gz": c.tarball})
			if c.ownUnpacker {
				folder.Profile.Artifact.Command = []string{"./setup", "unpack"}
			}
			state, err := folder.Look(t.Context(), nil, nil)
			rig.Must(t, err)
			if (len(state.Artifacts) == 0) != c.isNone || !c.isNone && state.Artifacts[0].Fault.State != c.want {
				t.Errorf("got %+v", state.Artifacts)
			}
		})
	}
}

func TestRoomCountsOnlyWhatIsNotThereYet(t *testing.T) {
	folder := folderWith(t, map[string]string{"all.tgz": gzipped(tarOf(t, "bin/a", "1234", "bin/b", "12345", "bin/c", "123")), "work/bin/a": "1234", "work/bin/b": "1"})
	state, err := folder.Look(t.Context(), nil, nil)
	rig.Must(t, err)
	if artifact := state.Artifacts[0]; artifact.RoomNeeded != 7 || artifact.RoomFree == 0 {
		t.Errorf("%d bytes are needed, and %d are free", artifact.RoomNeeded, artifact.RoomFree)
	}
}
