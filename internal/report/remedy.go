package report

import "strings"

// Remedy is the next step for a finding, as data. Finish spells it as one shell line.
type Remedy struct {
	RunOn Machine
	// Commands run one after the other, each if the one before it succeeded.
	Commands []Command
	// Partial is set when they are only the first step of the fix.
	Partial bool
	// CarryTo is set when they can run only after packages were carried across the gap, into this folder.
	CarryTo string
	// Trip is how to get those packages, where it is known which are lacking.
	Trip *Trip
}

// Machine is where a command is to be run.
type Machine string

// The machines.
const (
	// Here is the machine that made the report.
	Here Machine = "here"
	// OnNode is the finding's node, when that is another machine.
	OnNode Machine = "node"
	// Connected is any machine on the other side of the gap.
	Connected Machine = "connected"
)

// Command is one command. Exactly one of Shell, Args, Rerun, TakeFacts and Fetch is set.
type Command struct {
	// Shell is a shell line, quoted with words.Command.
	Shell string
	// Args are those of a gapready command that has nothing to do with this run's options.
	Args  []string
	Rerun *Rerun
	// TakeFacts writes the site file, for Fetch.
	TakeFacts bool
	Fetch     *Trip
	// EvenAfterFailure is set when the command before it is expected to end in failure.
	EvenAfterFailure bool
}

// Rerun is a gapready command about the same bundle and installer as this run. Only what differs is set.
type Rerun struct {
	Verb    Verb
	Bundle  string
	ISO     string
	Repairs Repairs
	// ThisMachine makes it about the machine that it runs on, although this run checked others.
	ThisMachine bool
	// Inventory takes the place of this run's nodes, and AllHosts lifts its limit on them.
	Inventory string
	AllHosts  bool
	// Controller has this machine checked as the one that runs Ansible.
	Controller bool
	// These are the flags of those names. Packages are more to want, with spaces between them.
	Repo, Config, InstallerVersion, Packages, Ignore string
	Probe, Deep, AcceptNewHosts                      bool
	// Output is the file that it writes.
	Output string
}

// Verb is a command of gapready.
type Verb string

// The verbs of a Rerun.
const (
	Check Verb = "check"
	Fix   Verb = "fix"
	Facts Verb = "facts"
)

// Repairs are what fix does beyond making links, each only when it is asked to.
type Repairs struct {
	Mount, Extract, DisableOnline, Clean, Netaddr, AddSource bool
	// AllowUnauthenticated lets AddSource write a source that nothing vouches for.
	AllowUnauthenticated bool
}

// Serve reports whether an ISO is to become a source of the node.
func (r Repairs) Serve() bool { return r.Mount || r.Extract }

// With adds more repairs. Mount and Extract are two ways to one source, so the later takes the place of the earlier.
func (r Repairs) With(more Repairs) Repairs {
	if more.Serve() {
		r.Mount, r.Extract = more.Mount, more.Extract
	}
	r.DisableOnline = r.DisableOnline || more.DisableOnline
	r.AddSource = r.AddSource || more.AddSource
	r.AllowUnauthenticated = r.AllowUnauthenticated || more.AllowUnauthenticated
	r.Clean = r.Clean || more.Clean
	r.Netaddr = r.Netaddr || more.Netaddr
	return r
}

// Shell is the remedy of one shell line.
func Shell(runOn Machine, line string) Remedy {
	return Remedy{RunOn: runOn, Commands: []Command{{Shell: line}}}
}

// Again is the remedy of one Rerun.
func Again(runOn Machine, rerun Rerun) Remedy {
	return Remedy{RunOn: runOn, Commands: []Command{{Rerun: &rerun}}}
}

// FixWithISO is this run as fix, with that ISO.
func FixWithISO(path string) Remedy { return Again(Here, Rerun{Verb: Fix, ISO: path}) }

// PackThenFix makes a new ISO of the sources, and runs fix with it.
func PackThenFix(iso string, sources []string, repairs Repairs) Remedy {
	return Remedy{RunOn: Here, Commands: []Command{
		{Args: append([]string{"pack", "-o", iso}, sources...)},
		{Rerun: &Rerun{Verb: Fix, ISO: iso, Repairs: repairs}},
	}}
}

// UndoOn returns the command that undoes the newest run in a machine's usual journal.
func UndoOn(runOn Machine) Remedy {
	return Remedy{RunOn: runOn, Commands: []Command{{Args: []string{"undo"}}}}
}

// UndoIn returns the command that undoes the newest run in another journal of this machine.
func UndoIn(stateDir string) Remedy {
	return Remedy{RunOn: Here, Commands: []Command{{Args: []string{"undo", "--state-dir", stateDir}}}}
}

// Any reports whether there is something to run.
func (r Remedy) Any() bool { return len(r.Commands) > 0 }

// onlyFix returns the fix that is all of the remedy, or nil.
func (r Remedy) onlyFix() *Rerun {
	if len(r.Commands) != 1 {
		return nil
	}
	if rerun := r.Commands[0].Rerun; rerun != nil && rerun.Verb == Fix {
		return rerun
	}
	return nil
}

// isPlainCheck says that the remedy is only to run this check again.
func (r Remedy) isPlainCheck() bool {
	return len(r.Commands) == 1 && r.RunOn == Here && r.Commands[0].Rerun != nil && *r.Commands[0].Rerun == Rerun{Verb: Check}
}

// endsInReport says that the last command checks the site again.
func (r Remedy) endsInReport() bool {
	if !r.Any() || r.isPlainCheck() {
		return false
	}
	rerun := r.Commands[len(r.Commands)-1].Rerun
	return rerun != nil && rerun.Verb != Facts
}

// Speller returns the shell line of a command that has no Shell. It alone knows the program's name and flags.
type Speller func(Command, Machine) string

// commands returns a shell line for each command.
func (spell Speller) commands(remedy Remedy) []string {
	lines := make([]string, len(remedy.Commands))
	for i, command := range remedy.Commands {
		lines[i] = command.Shell
		if command.Shell == "" {
			lines[i] = spell(command, remedy.RunOn)
		}
	}
	return lines
}

// line returns the whole remedy as one shell line.
func (spell Speller) line(remedy Remedy) string {
	var line strings.Builder
	for i, command := range spell.commands(remedy) {
		switch {
		case i == 0:
		case remedy.Commands[i].EvenAfterFailure:
			line.WriteString("; ")
		default:
			line.WriteString(" && ")
		}
		line.WriteString(command)
	}
	return line.String()
}
