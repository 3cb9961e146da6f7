package deb822

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/gapready/gapready/internal/dev/rig"
)

const sample = "\ufeff\n# a: comment\nA: 1\n# between\n 2\n \nB:\n# after\n\n\r\nno colon\nC: 3\r\n\r\n indented: 4\nD: 5"

func describe(stanza Stanza) (lines []string) {
	err := stanza.EachField(func(f Field) {
		lines = append(lines, fmt.Sprintf("%d-%d %s=%q", f.First, f.Last, f.Name, f.Value()))
	})
	if bad, found := errors.AsType[*SyntaxError](err); found {
		lines = append(lines, fmt.Sprintf("%d: %v", bad.Line, bad))
	}
	return append(lines, "end")
}

func TestAStreamAndAWholeTextGiveTheSameFields(t *testing.T) {
	want := []string{
		`3-6 A="1\n 2"`, `7-7 B=""`, "end",
		`12-12 C="3"`, `11: "no colon" is not a field`, "end",
		`15-15 D="5"`, `14: "indented: 4" is not a field`, "end",
	}
	var whole, streamed []string
	for stanza := range Stanzas([]byte(sample)) {
		whole = append(whole, describe(stanza)...)
	}
	rig.Must(t, Read(iotest.OneByteReader(strings.NewReader(sample)), func(stanza Stanza) error {
		streamed = append(streamed, describe(stanza)...)
		return nil
	}))
	if !slices.Equal(whole, want) || !slices.Equal(streamed, want) {
		t.Errorf("whole %q\nstreamed %q\nwant %q", whole, streamed, want)
	}
}
