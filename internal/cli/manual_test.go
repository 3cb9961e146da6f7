package cli

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestEveryFlagIsInTheManPageAndCompletion(t *testing.T) {
	man, bash, zsh := ManPage("2026-01-02"), BashCompletion(), ZshCompletion()
	for _, c := range commands() {
		flags, _ := c.flags()
		flags.VisitAll(func(flag *pflag.Flag) {
			name := "--" + flag.Name
			if !strings.Contains(man, `\fB`+roff(name)+`\fR`) || !strings.Contains(bash, " "+name) || !strings.Contains(zsh, name) {
				t.Errorf("%s %s is missing", c.name, name)
			}
			if placeholder, _ := pflag.UnquoteUsage(flag); strings.HasPrefix(placeholder, "string") {
				t.Errorf("%s %s does not name its value, so completion cannot tell what to offer", c.name, name)
			}
		})
	}
}

func TestRoffKeepsTextAsText(t *testing.T) {
	if got, want := roff(".so `a-b`\n'c' \\"), `\&.so \fBa\-b\fR`+"\n"+`\(aqc\(aq \e`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
