package fleet

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gapready/gapready/internal/ansible"
	"github.com/gapready/gapready/internal/ansible/inventory"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/fleet/shell"
)

// Ansible quotes the text that it cannot parse or evaluate, and that text may be any part of a password.
// So for those errors this file passes on the place alone, and a command with which the user can see the rest.

// maxReason bounds what a node can put into the report.
const maxReason = 400

// matches compiles its pattern on the spot, to keep start-up free.
func matches(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }

// find returns what the one group of a pattern matches.
func find(pattern, text string) string {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// oneLine undoes the wrapping and indenting of a text.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// redact hides the rest of a line from where it sets a password, as when a variable has strayed into a host name.
func redact(text string) string {
	if !strings.ContainsAny(text, "=:") {
		return text
	}
	return regexp.MustCompile(`(?i)((?:_pass(?:word|wd)?\s*[=:]|pass(?:word|wd)?\s*=)).*`).ReplaceAllString(text, "$1***")
}

// reason shortens what ssh or a node printed to the lines that give the cause, which come last.
func reason(problem string) string {
	noise := []string{"Permanently added", "setlocale", "Shared connection to", "@@@", "UNKNOWN port 65535"}
	var lines []string
	for line := range strings.Lines(strings.TrimPrefix(redact(problem), "Failed to connect to the host via ssh:")) {
		line = oneLine(line)
		isNoise := slices.ContainsFunc(noise, func(text string) bool { return strings.Contains(line, text) })
		if line != "" && !isNoise {
			lines = append(lines, line)
		}
	}
	lastTwo := lines[max(0, len(lines)-2):]
	text := words.Clip(strings.Join(lastTwo, " "), maxReason)
	if text == "" {
		return words.Sprintf("the connection failed with no message")
	}
	return text
}

// sshFailure explains a host that Ansible's ssh could not log in to.
func sshFailure(printed string) error {
	changed := strings.Contains(printed, "REMOTE HOST IDENTIFICATION HAS CHANGED")
	refused := strings.Contains(printed, "Host key verification failed") || strings.Contains(printed, "Host Key checking is enabled")
	if forget := find(`(?m)^\s*(ssh-keygen -f .* -R .*\S)`, printed); changed && forget != "" {
		return words.Errorf("the host key has changed. If the machine was reinstalled, remove its old key: %s", words.Clip(forget, maxReason))
	}
	if refused && !changed {
		return shell.UnknownKey(words.Errorf("the host key is not known. Log in once with ssh to see the key, or repeat with --accept-new-hosts."))
	}
	return errors.New(reason(printed))
}

func timedOut(timeout time.Duration) error {
	return words.Errorf("timed out after %g seconds", timeout.Seconds())
}

// noShell explains a login that succeeds and then does not run the command, as a cloud image's root does.
func noShell(printed string) error {
	return words.Errorf("the host does not run commands, and printed: %s", reason(printed))
}

// silentFailure explains a command that failed and printed nothing.
func silentFailure(status int) error {
	return words.Errorf("a command on the host ended with status %d", status)
}

// taskFailure explains a host for which Ansible failed before it could start our action.
func taskFailure(message string) string {
	if matches(`(?i)templat|undefined|jinja|\{[{%#]`, message) {
		return words.Sprintf("Ansible cannot evaluate this host's connection variables: one is undefined, or has {{, {%% or {# and is not marked !unsafe")
	}
	if matches(`(?i)invalid (value|type)|converted|processing keyword`, message) {
		return words.Sprintf("one of this host's connection variables, such as its port, has a value of the wrong kind")
	}
	first, _, _ := strings.Cut(message, "\n")
	if !matches(`(?i)plugin.* not found|invalid become method`, first) {
		first = regexp.MustCompile(`['"(].*`).ReplaceAllString(first, "...") // where a value would be quoted
	}
	return reason(first)
}

// unmatchedPattern returns the part of --limit that selects nothing. Ansible only warns, and a node would go unchecked.
func unmatchedPattern(remarks string) string {
	if !strings.Contains(remarks, "supplied host pattern") {
		return ""
	}
	if pattern := find(`supplied host pattern, ignoring:\s+(\S+)`, remarks); pattern != "all" {
		return pattern
	}
	return ""
}

func (r Request) unmatched(pattern string) error {
	return words.Errorf("%q matches no host or group in %s", pattern, r.Inventory)
}

func (r Request) noneSelected() error {
	if r.Limit == "" {
		return words.Errorf("the inventory %s has no hosts", r.Inventory)
	}
	return words.Errorf("no host in %s matches --limit %s", r.Inventory, words.Quote(r.Limit))
}

// seeForYourself ends an error whose details were held back.
func (r Request) seeForYourself() string {
	command := words.Command("ansible", "all", "-m", "debug", "-i", r.Inventory)
	return words.Sprintf("To see Ansible's own message, which may show passwords:\n  %s", command)
}

// unreadable returns an error if Ansible gave up on the inventory. It reads group_vars and host_vars only once the play has started.
func (r Request) unreadable(remarks string) error {
	fatal := oneLine(find(`(?ms)^\[?ERROR[]!](.*)`, remarks))
	switch {
	case matches(`(?i)vault secret|decrypt`, fatal):
		return words.Errorf("cannot decrypt the inventory's variables: set ANSIBLE_VAULT_PASSWORD_FILE to the file with the vault password")
	case matches(`(?i)failed to parse|no inventory was parsed|(loading|nor) YAML|YAML parsing`, fatal):
		return words.Errorf("cannot use the inventory: %w\n%s", r.parseError(oneLine(remarks)), r.seeForYourself())
	}
	return ansible.NotUTF8(r.Inventory)
}

// noHosts says why a run had no hosts, although its inventory could be read.
func (r Request) noHosts(remarks string, started bool) error {
	if started || matches(`does not match any hosts|no\s+hosts\s+to\s+target`, remarks) {
		return r.noneSelected()
	}
	if cause := fatalLine(remarks); cause != "" {
		return words.Errorf("ansible-playbook failed: %s\n%s", cause, r.seeForYourself())
	}
	return words.Errorf("ansible-playbook ended before it listed the hosts\n%s", r.seeForYourself())
}

// noResult explains a host that Ansible dropped without a word.
func noResult(remarks string) error {
	if cause := fatalLine(remarks); cause != "" {
		return words.Errorf("Ansible ended with no result for this host. %s", cause)
	}
	return words.Errorf("Ansible ended with no result for this host.")
}

// fatalLine is Ansible's last word: its error, or the exception of a Python that cannot start it.
func fatalLine(remarks string) string {
	if line := find(`(?m)^(?:ModuleNotFound|Import)Error: (.+)$`, remarks); line != "" {
		return reason(line)
	}
	if line := find(`(?m)^(?:\[?ERROR[]!:]+|\w+Error:|ansible-playbook: error:) *(.+)$`, remarks); line != "" {
		return taskFailure(line)
	}
	return ""
}

// parseError names the file and line that Ansible objects to, as far as it says.
func (r Request) parseError(remarks string) error {
	// Each of Ansible's parsers tries a file, and only the line of the one for its format is right.
	line := find(`(?:': line |Origin: \S+?:)(\d+)`, remarks)
	vars := find(`/((?:group|host)_vars/[^\s':]+)`, remarks)
	info, err := os.Stat(r.Inventory)
	switch {
	case vars != "" && line != "":
		return words.Errorf("Ansible cannot parse %s of %s, line %s", vars, r.Inventory, line)
	case vars != "":
		return words.Errorf("Ansible cannot parse %s of %s", vars, r.Inventory)
	case !matches(`(?i)(failed|unable) to parse`, remarks):
		return words.Errorf("Ansible cannot parse a file in the group_vars or host_vars of %s", r.Inventory)
	case err == nil && info.IsDir():
		return words.Errorf("Ansible cannot parse a file in %s, or finds none there (older versions pass over .ini files in a folder); name the file itself", r.Inventory)
	case !inventory.IsYAML(r.Inventory):
		line = find(`with ini plugin: \S+?:(\d+):`, remarks)
	}
	if line == "" {
		return words.Errorf("Ansible cannot parse %s", r.Inventory)
	}
	return words.Errorf("Ansible cannot parse %s, line %s", r.Inventory, line)
}
