package rpmfile

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func sample() *Package {
	p := &Package{Name: "socat", Epoch: 2, Version: "1.7", Release: "3.el7", Arch: "x86_64", Summary: "relay"}
	p.Dependencies[Requires] = []Dependency{{Name: "libc.so.6"}, {Name: "openssl", Sense: Greater | Equal, Version: "1:1.0"}}
	p.Dependencies[Supplements] = []Dependency{{Name: "(a and b)"}}
	return p
}

func readBytes(data []byte) (*Package, error) { return Read(bytes.NewReader(data), int64(len(data))) }

func TestBuildReadsBack(t *testing.T) {
	want := sample()
	got, err := readBytes(Build(want))
	if err != nil {
		t.Fatal(err)
	}
	if got.Name != want.Name || got.Epoch != 2 || got.Release != want.Release || got.Source || got.Delta {
		t.Errorf("got %+v", got)
	}
	if diff := cmp.Diff(want.Dependencies, got.Dependencies); diff != "" {
		t.Error(diff)
	}
}

func TestEveryCutAndEveryChangedByteIsRefused(t *testing.T) {
	data := Build(sample())
	whole, _ := readBytes(data)
	for at := range data {
		if _, err := readBytes(data[:at]); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Fatalf("cut at %d: %v", at, err)
		}
		changed := bytes.Clone(data)
		changed[at] ^= 0x10
		// No digest covers what comes before the main header.
		if _, err := readBytes(changed); err == nil && int64(at) >= whole.HeaderStart {
			t.Fatalf("a change at %d was taken", at)
		}
	}
	if _, err := readBytes(append(data, 0)); err == nil {
		t.Error("an added byte was taken")
	}
}

// Packages of EL7 and older have only SHA-1 of the header, and MD5 of header and payload.
func TestOlderDigests(t *testing.T) {
	tags := mainTable(sample(), nil)
	delete(tags, tagPayloadDigest)
	main, payload := tags.encode(tagRegion), []byte("payload")
	sum := md5.Sum(slices.Concat(main, payload))
	signature := table{sigSHA1: texts(typeString, fmt.Sprintf("%x", sha1.Sum(main))), sigMD5: {typeBinary, md5.Size, sum[:]}}.encode(sigRegion)
	data := slices.Concat(Build(sample())[:leadSize], signature, make([]byte, padding(len(signature), 8)), main, payload)
	for change, want := range map[[2]string]string{
		{"", ""}:               "<nil>",
		{"relay", "Relay"}:     "its header does not match its checksum",
		{"payload", "Payload"}: "its content does not match its checksum",
	} {
		if _, err := readBytes(bytes.Replace(data, []byte(change[0]), []byte(change[1]), 1)); fmt.Sprint(err) != want {
			t.Errorf("%q: got %v", change, err)
		}
	}
}

func TestHugeHeaderIsRefusedUnread(t *testing.T) {
	data := Build(sample())
	binary.BigEndian.PutUint32(data[leadSize+12:], 1<<31)
	if _, err := readBytes(data); err == nil || !strings.Contains(err.Error(), "the limit is 64 MiB") {
		t.Errorf("got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(Build(sample()))
	// Without a signature's size and digests, changes reach further.
	tags := mainTable(sample(), nil)
	tags[tagBaseNames], tags[tagDirNames] = texts(typeStrings, "a", "b"), texts(typeStrings, "/etc/")
	tags[tagDirIndexes], tags[tagFileModes], tags[tagFileFlags] = numbers(0, 0), numbers(0o40755, 0o100644), numbers(0, 64)
	tags[tagChangeTimes], tags[tagChangeAuthors], tags[tagChangeTexts] = numbers(1), texts(typeStrings, "me"), texts(typeStrings, "- first")
	f.Add(append(append(Build(sample())[:leadSize], table{}.encode(sigRegion)...), tags.encode(tagRegion)...))
	f.Fuzz(func(t *testing.T, data []byte) {
		if p, err := readBytes(data); err == nil && (p.Name == "" || p.HeaderEnd > int64(len(data))) {
			t.Fatalf("took %+v", p)
		}
	})
}
