package cli

import (
	"strings"

	"github.com/spf13/pflag"

	"github.com/gapready/gapready/internal/base/secret"
	"github.com/gapready/gapready/internal/base/web"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/fleet"
	"github.com/gapready/gapready/internal/run"
)

// defineJournal adds the flags of every command that makes or undoes changes.
func defineJournal(flags *pflag.FlagSet, journal *run.Journal) {
	defineDryRun(flags, journal)
	flags.StringVar(&journal.StateDir, "state-dir", "", words.Sprintf("keep the journal in `DIR` (default /var/lib/gapready for root, else $XDG_STATE_HOME/gapready)"))
}

func defineDryRun(flags *pflag.FlagSet, journal *run.Journal) {
	flags.BoolVar(&journal.DryRun, "dry-run", false, words.Sprintf("print the changes; make none"))
}

// defineFleetRun adds the flag by which the controller names its run to a node.
func defineFleetRun(flags *pflag.FlagSet, journal *run.Journal) {
	flags.StringVar(&journal.FleetRun, fleet.RunFlag, "", words.Sprintf("set by -i on each node: the `ID` of the controller's run"))
}

// unlessDryRun is the changes of a command that has these flags.
func unlessDryRun(flags *pflag.FlagSet) bool {
	dryRun, _ := flags.GetBool("dry-run")
	return !dryRun
}

// commandForJournal is this run as undo will show it, without the secrets among its Ansible variables.
func (env *environment) commandForJournal(extraVars ...string) string {
	args := []string{"gapready"}
	for _, arg := range env.args {
		for _, value := range extraVars {
			if flag, hasValue := strings.CutSuffix(arg, value); hasValue {
				arg = flag + secret.HideInVariables(value)
			}
		}
		args = append(args, web.Redact(arg))
	}
	return words.Command(args...)
}
