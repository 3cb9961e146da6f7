package twohash

import (
	"bytes"
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"hash"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func randomBytes(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

// agree gives each hash its own start, then both the pieces, and compares with hashes that got the same alone.
func agree(t *testing.T, kinds [2]func() hash.Hash, starts [2][]byte, pieces ...[]byte) {
	t.Helper()
	got := [2]hash.Hash{kinds[0](), kinds[1]()}
	got[0].Write(starts[0])
	got[1].Write(starts[1])
	both := Writer(got[0], got[1])
	for _, piece := range pieces {
		if n, err := both.Write(piece); n != len(piece) || err != nil {
			t.Fatalf("wrote %d of %d bytes: %v", n, len(piece), err)
		}
	}
	for i, kind := range kinds {
		want := kind()
		want.Write(slices.Concat(starts[i], slices.Concat(pieces...)))
		if !bytes.Equal(want.Sum(nil), got[i].Sum(nil)) {
			t.Fatalf("hash %d is wrong after starts of %d and %d bytes", i, len(starts[0]), len(starts[1]))
		}
	}
}

var twoSHA256 = [2]func() hash.Hash{sha256.New, sha256.New}

func TestEveryPairOfOffsetsAgreesWithTheStandardLibrary(t *testing.T) {
	data, random := randomBytes(1000), rand.New(rand.NewPCG(1, 2))
	for a := range sha256.BlockSize + 2 {
		for b := range sha256.BlockSize + 2 {
			agree(t, twoSHA256, [2][]byte{data[:a], data[100:][:b]}, data[:random.IntN(200)], nil, data[random.IntN(1000):], data[:random.IntN(70)])
		}
	}
	agree(t, twoSHA256, [2][]byte{data}, randomBytes(3<<20))
}

func TestOtherHashesAreWrittenInTurn(t *testing.T) {
	for _, other := range []func() hash.Hash{md5.New, sha256.New224, sha512.New} {
		agree(t, [2]func() hash.Hash{sha256.New, other}, [2][]byte{}, randomBytes(1000))
		agree(t, [2]func() hash.Hash{other, sha256.New}, [2][]byte{}, randomBytes(1000))
	}
}

// A Go release that saved its hashes in another way would only make Writer slower, so no other test would notice.
func TestInterleavesWhereTheKernelSaysItCan(t *testing.T) {
	info, err := os.ReadFile("/proc/cpuinfo")
	if err != nil {
		t.Skip(err)
	}
	flags := strings.Fields(string(info))
	want := runtime.GOARCH == "amd64" && slices.Contains(flags, "sha_ni") && slices.Contains(flags, "avx2")
	if _, got := Writer(sha256.New(), sha256.New()).(pair); got != want {
		t.Errorf("interleaves: %v, want %v", got, want)
	}
}

func FuzzWriter(f *testing.F) {
	f.Add([]byte("a"), []byte{}, randomBytes(300), randomBytes(64))
	f.Fuzz(func(t *testing.T, a, b, first, second []byte) { agree(t, twoSHA256, [2][]byte{a, b}, first, second) })
}

func BenchmarkWriter(b *testing.B) {
	data := randomBytes(256 << 10)
	run := func(name string, both io.Writer) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				_, _ = both.Write(data)
			}
		})
	}
	run("interleaved", Writer(sha256.New(), sha256.New()))
	run("in turn", io.MultiWriter(sha256.New(), sha256.New()))
}
