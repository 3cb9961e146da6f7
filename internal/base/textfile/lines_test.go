package textfile

import (
	"slices"
	"testing"
)

func TestLines(t *testing.T) {
	for data, want := range map[string]Flaw{
		"a\nb\n": "", "a\r\nb": "", "a\r\r\nb\r": "", "\ufeffa\nb\n": FlawBOM, "a\rb\r": FlawCR,
		"\xff\xfea\x00\r\x00\n\x00b\x00": FlawUTF16,
	} {
		if lines, flaw := Lines([]byte(data)); flaw != want || !slices.Equal(lines, []string{"a", "b"}) {
			t.Errorf("Lines(%q) = %q, %q; want a, b and %q", data, lines, flaw, want)
		}
	}
}

func TestEditsKeepEveryOtherByte(t *testing.T) {
	for _, c := range []struct{ data, replaced, appended string }{
		{"a\nb\n", "A\nB\nC\n", "a\nb\nz\n"},
		{"a\r\nb", "A\r\nB\r\nC", "a\r\nb\r\nz\r\n"},
		{"\ufeffa\nb\r\n#\xb1\xbe \n", "\ufeffA\nB\nC\r\n#\xb1\xbe \n", "\ufeffa\nb\r\n#\xb1\xbe \nz\n"},
		{"", "", "z\n"},
	} {
		if got := Replace([]byte(c.data), map[int][]string{1: {"A"}, 2: {"B", "C"}}); string(got) != c.replaced {
			t.Errorf("Replace(%q) = %q, want %q", c.data, got, c.replaced)
		}
		if got := Append([]byte(c.data), "z"); string(got) != c.appended {
			t.Errorf("Append(%q) = %q, want %q", c.data, got, c.appended)
		}
	}
}
