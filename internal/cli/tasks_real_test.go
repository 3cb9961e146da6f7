//go:build real

package cli_test

import (
	"bufio"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
)

// taskScenes has, for each page of docs/tasks, what builds the machines on which its commands are run.
var taskScenes = map[string]func(*network){
	"before-travelling.md": withUpdatedNodes,
	"kubesphere-2.md":      withKubeSphere2,
	"kubekey.md":           withUpdatedNodes,
	"kubespray.md":         withKubespray,
	"after-a-failure.md":   afterAFailure,
}

// pageLocales has the folders of the task pages, and the locale in which their commands are run.
var pageLocales = map[string]string{"tasks": "C.UTF-8", "zh": "zh_CN.UTF-8"}

func TestRealTaskPagesAreRealRuns(t *testing.T) {
	rig.Binary(t)
	for folder, locale := range pageLocales {
		pages, err := os.ReadDir(rig.Source("docs", folder))
		rig.Must(t, err)
		if len(pages) != len(taskScenes) {
			t.Fatalf("docs/%s has %d pages, and there are %d scenes", folder, len(pages), len(taskScenes))
		}
		for name, build := range taskScenes {
			t.Run(folder+"/"+name, func(t *testing.T) {
				t.Parallel()
				steps, rest := readPage(t, rig.Source("docs", folder, name))
				for _, command := range gapreadyCommand.FindAllString(rest, -1) {
					t.Errorf("%q stands outside a console block, where it is not run", command)
				}
				machines := newNetwork(t)
				build(machines)
				machines.follow(locale, steps)
			})
		}
	}
}

// TestRealReadmesShowCommandsOfTheTaskPages keeps the workflows of both READMEs to those that are run.
func TestRealReadmesShowCommandsOfTheTaskPages(t *testing.T) {
	var run []string
	for name := range taskScenes {
		steps, _ := readPage(t, rig.Source("docs", "tasks", name))
		for _, step := range steps {
			run = append(run, step.command)
		}
	}
	for _, name := range []string{"README.md", "README.zh-CN.md"} {
		text, err := os.ReadFile(rig.Source(name))
		rig.Must(t, err)
		for line := range strings.Lines(string(text)) {
			command, _, _ := strings.Cut(line, " #")
			command = strings.TrimSpace(command)
			// A page may add --from, since a test has no public mirror.
			isRun := slices.ContainsFunc(run, func(paged string) bool { return paged == command || strings.HasPrefix(paged, command+" --from ") })
			if gapreadyCommand.MatchString(line) && strings.HasPrefix(line, "gapready") && !isRun {
				t.Errorf("%s has a command that no task page runs: %s", name, line)
			}
		}
	}
}

var gapreadyCommand = regexp.MustCompile(`gapready\s+(check|fix|undo|facts|fetch|pack|serve|cluster|demo|-)\b.*`)

// step is a line of a console block that starts with "$ ", and the output that the page shows below it.
type step struct{ command, shown string }

// readPage returns the steps of a page, and all its other text.
func readPage(t *testing.T, file string) (steps []step, rest string) {
	text, err := os.ReadFile(file)
	rig.Must(t, err)
	for i, part := range strings.Split(string(text), "```") {
		if i%2 == 0 {
			rest += part
			continue
		}
		block, isConsole := strings.CutPrefix(part, "console\n$ ")
		if !isConsole {
			t.Fatalf("%s has a block that is no console block with a command first:\n%s", file, part)
		}
		for commandAndOutput := range strings.SplitSeq(block, "\n$ ") {
			command, shown, _ := strings.Cut(commandAndOutput, "\n")
			steps = append(steps, step{command, shown})
		}
	}
	return steps, rest
}

// follow runs the steps on the controller. Each must end with the exit code that its shown verdict means.
func (n *network) follow(locale string, steps []step) {
	folder := "export LANG=" + locale + "; cd"
	for _, step := range steps {
		result := n.enter(folder, step.command)
		n.Logf("$ %s\n%s", step.command, result.Stdout+result.Stderr)
		if result.Exit != step.exit() {
			n.Errorf("%s: exit code %d, want %d", step.command, result.Exit, step.exit())
		}
		if part := step.notIn(result.Stdout + result.Stderr); part != "" {
			n.Errorf("%s: the page shows what was not printed:\n%s", step.command, part)
		}
		if strings.HasPrefix(step.command, "cd ") {
			folder += " && " + step.command
		}
	}
}

// enter runs one command. Of one that ends in "&" it waits only for the first line.
func (n *network) enter(folder, command string) rig.Result {
	command, inBackground := strings.CutSuffix(command, " &")
	cmd := n.ssh(controllerAddress, "exec 2>&1; "+folder+" && "+command)
	if !inBackground {
		return rig.Try(n, cmd)
	}
	output, err := cmd.StdoutPipe()
	rig.Must(n, err)
	rig.Must(n, cmd.Start())
	n.Cleanup(func() { _ = cmd.Wait() }) // the end of the test kills it
	line, err := bufio.NewReader(output).ReadString('\n')
	rig.Must(n, err)
	return rig.Result{Stdout: line}
}

func (s step) exit() int {
	switch {
	case strings.Contains(s.shown, "Not ready:"), strings.Contains(s.shown, "检查未通过"):
		return 1
	case strings.Contains(s.shown, "Incomplete:"):
		return 3
	}
	return 0
}

// notIn returns the first part of what is shown that the output lacks. The parts are whole lines, with a line of "..."
// between them, and must come in their order.
func (s step) notIn(output string) string {
	output = "\n" + output
	for _, part := range regexp.MustCompile(`(?m)^ *\.\.\.$`).Split(s.shown, -1) {
		part = strings.Trim(part, "\n")
		if part == "" {
			continue
		}
		_, after, found := strings.Cut(output, "\n"+part+"\n")
		if !found {
			return part
		}
		output = "\n" + after
	}
	return ""
}
