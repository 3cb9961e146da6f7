package decompress

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

var text = strings.Repeat("a", 1000)

// formats returns text in every format. Go cannot write bzip2, so that one is the output of the bzip2 program.
func formats(t testing.TB) map[string][]byte {
	streams := map[string][]byte{"plain": []byte(text), "bzip2": []byte("\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x49\xdc\x4f\x63\x00\x00\x01\x81\x01\xa0\x00\x00\x80\x00\x08\x20\x00\x20\xaa\x6d\x41\x98\xba\x83\xc5\xdc\x91\x4e\x14\x24\x12\x77\x13\xd8\xc0")}
	for name, open := range map[string]func(io.Writer) (io.WriteCloser, error){
		"gzip": func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil },
		"xz":   func(w io.Writer) (io.WriteCloser, error) { return xz.NewWriter(w) },
		"zstd": func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w) },
	} {
		var stream bytes.Buffer
		w, err := open(&stream)
		if err == nil {
			_, err = io.WriteString(w, text)
		}
		if err != nil || w.Close() != nil {
			t.Fatal(name, err)
		}
		streams[name] = stream.Bytes()
	}
	return streams
}

func TestEveryFormat(t *testing.T) {
	for name, stream := range formats(t) {
		if got, err := ReadAll(bytes.NewReader(stream), 1000); err != nil || string(got) != text {
			t.Errorf("%s: got %d bytes, %v", name, len(got), err)
		}
		if _, err := ReadAll(bytes.NewReader(stream), 999); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%s past the limit: got %v", name, err)
		}
		for cut := 6; name != "plain" && cut < len(stream); cut++ {
			if _, err := ReadAll(bytes.NewReader(stream[:cut]), 1000); err == nil {
				t.Errorf("%s cut at %d of %d bytes was accepted", name, cut, len(stream))
			}
		}
	}
}

func TestAHugeDictionaryIsRefusedBeforeItIsAllocated(t *testing.T) {
	stream := formats(t)["xz"]
	stream[bytes.Index(stream, []byte("\x21\x01"))+2] = 40 // 4 GiB
	if _, err := ReadAll(bytes.NewReader(stream), 1000); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func FuzzReadAll(f *testing.F) {
	for _, stream := range formats(f) {
		f.Add(stream)
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		if got, _ := ReadAll(bytes.NewReader(stream), 2000); len(got) > 2000 {
			t.Errorf("got %d bytes", len(got))
		}
	})
}
