package pack

import (
	"encoding/xml"
	"testing"

	"github.com/gapready/gapready/internal/base/words"
)

func FuzzAnyTextIsValidXML(f *testing.F) {
	for _, seed := range []string{"plain", `<a href="x">&amp;]]>`, "caf\xe9", "中文\r\n\t", "\x1b\x00\uffff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var x xmlText
		x.line(`<a b="%s">%[1]s</a>`, text)
		var got struct {
			Text     string     `xml:",chardata"`
			Attrs    []xml.Attr `xml:",any,attr"`
			Children []struct{} `xml:",any"`
		}
		if err := xml.Unmarshal(x, &got); err != nil || len(got.Attrs) != 1 || len(got.Children) > 0 {
			t.Fatalf("%s: %+v, %v", x, got, err)
		}
		if words.Printable(text) == text && got.Text != text {
			t.Fatalf("%q reads back as %q", text, got.Text)
		}
	})
}
