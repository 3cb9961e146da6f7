package cli

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/pflag"
)

// ManPage returns gapready(1), as of a date.
func ManPage(date string) string {
	var page strings.Builder
	fmt.Fprintf(&page, ".TH GAPREADY 1 %q \"gapready %s\" \"User Commands\"\n.nh\n.ad l\n", date, roff(version))
	fmt.Fprintf(&page, ".SH NAME\ngapready \\- %s\n.SH SYNOPSIS\n.nf\n", tagline)
	for _, c := range commands() {
		fmt.Fprintln(&page, roff(c.usage()))
	}
	page.WriteString("gapready \\-\\-help | \\-\\-version\n.fi\n.SH COMMANDS\n")
	for _, c := range commands() {
		c.writeManSection(&page)
	}
	page.WriteString(".SH EXIT STATUS\n")
	for code, meaning := range exitMeanings {
		fmt.Fprintf(&page, ".TP\n.B %d\n%s\n", code, roff(meaning.String()))
	}
	page.WriteString(manEnding)
	return page.String()
}

const manEnding = `.SH ENVIRONMENT
.TP
.B NO_COLOR
Turns off colour, which is used only on a terminal.
.TP
.BR LC_ALL ", " LC_MESSAGES ", " LANG
A Chinese UTF\-8 locale makes the messages Chinese.
.TP
.B KUBECONFIG
As for kubectl.
.SH FILES
.TP
.I /var/lib/gapready
The journal that undo reads. For a user other than root it is
.IR $XDG_STATE_HOME/gapready .
.TP
.I /mnt/gapready
Where fix \-\-mount and fix \-\-extract put a repository.
.SH SEE ALSO
The full manual is in
.IR /usr/share/doc/gapready ,
or the same place under
.IR /usr/local .
`

func (c command) writeManSection(page *strings.Builder) {
	fmt.Fprintf(page, ".SS %s\n%s\n", roff(c.usage()), roff(c.about))
	flags, _ := c.flags()
	flags.VisitAll(func(flag *pflag.Flag) {
		page.WriteString(".TP\n")
		if flag.Shorthand != "" {
			fmt.Fprintf(page, `\fB\-%s\fR, `, flag.Shorthand)
		}
		value, usage := pflag.UnquoteUsage(flag)
		fmt.Fprintf(page, "\\fB%s\\fR \\fI%s\\fR\n%s\n", roff("--"+flag.Name), roff(value), roff(usage))
	})
	for _, example := range c.examples {
		fmt.Fprintf(page, ".PP\n%s\n.RS\n%s\n.RE\n", roff(example.what), roff(example.line))
	}
}

// roff escapes text for a manual page, so that no line is read as a request, and hyphens and quotes can be pasted.
func roff(text string) string {
	text = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, `"`, `\(dq`, "~", `\(ti`).Replace(text)
	text = regexp.MustCompile("`([^`]*)`").ReplaceAllString(text, `\fB$1\fR`)
	return regexp.MustCompile(`(?m)^\.`).ReplaceAllString(text, `\&.`)
}
