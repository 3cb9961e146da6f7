package ansible

import (
	"bufio"
	"context"
	_ "embed" // for the callback plugin
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/gapready/gapready/internal/base/words"
)

const (
	// maxLine holds the host list of the largest inventory.
	maxLine = 16 << 20
	// maxRemarks bounds how much of Ansible's own output is kept.
	maxRemarks = 1 << 20
	// eventMark starts each line that events.py prints.
	eventMark = "@gapready "
)

//go:embed events.py
var eventsPlugin []byte

// Play is one run of ansible-playbook.
type Play struct {
	Program string
	// Files has one folder, playbook, with playbook.yml and its plugins.
	Files fs.FS
	Args  []string
	Env   []string
	// Dir is the working folder, whose ansible.cfg counts unless it is the bundle's. The default is the workspace.
	Dir string
}

// Event is the start of the play, which lists the Hosts, or the end of one Task on one Host.
type Event struct {
	Hosts []string `json:"hosts"`
	// Remarks is what Ansible printed before the play started.
	Remarks string `json:"-"`

	Host   string `json:"host"`
	Task   string `json:"task"`
	Failed bool   `json:"failed"`
	// Message is the task's "msg", and Answer its "gapready", which our own plugins set.
	Message string          `json:"message"`
	Answer  json.RawMessage `json:"answer"`
}

// Run plays to the end, or until the context is done, and returns what Ansible itself printed.
// That text may quote an inventory, passwords included. Ansible's exit status is no error: the events tell what happened.
func (w *Workspace) Run(ctx context.Context, play Play, handle func(Event)) (remarks string, err error) {
	playbook, err := w.write(play.Files)
	if err != nil {
		return "", words.Errorf("cannot write the playbook: %w", err)
	}
	cmd := w.command(ctx, play.Program, append(slices.Clone(play.Args), playbook)...)
	if play.Dir != "" {
		cmd.Dir = play.Dir
	}
	cmd.Env = slices.Concat(cmd.Env, w.settings(cmd.Dir), play.Env)
	defer keepHomeClean()()
	output, sink := io.Pipe()
	cmd.Stdout = sink
	cmd.Stderr = sink
	if err := cmd.Start(); err != nil {
		return "", startError(play.Program, err)
	}
	go func() {
		_ = cmd.Wait()
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // workers that outlive an Ansible that failed
		_ = sink.Close()
	}()
	return readEvents(output, handle), ctx.Err()
}

// startError puts right the kernel's "no such file" for a script whose interpreter is gone.
func startError(program string, err error) error {
	interpreter := shebang(program)
	if errors.Is(err, fs.ErrNotExist) && len(interpreter) > 0 {
		return words.Errorf("its interpreter %s does not exist", interpreter[0])
	}
	return err
}

// write puts the playbook and our callback into the workspace, and returns the playbook's path.
func (w *Workspace) write(files fs.FS) (string, error) {
	dir := filepath.Join(w.Dir, "playbook")
	return filepath.Join(dir, "playbook.yml"), errors.Join(
		os.RemoveAll(dir), // that of an earlier play
		os.CopyFS(w.Dir, files),
		os.Mkdir(filepath.Join(dir, "callback_plugins"), 0o700),
		os.WriteFile(filepath.Join(dir, "callback_plugins", "gapready_events.py"), eventsPlugin, 0o600),
		w.writeEmptyConfig(),
	)
}

// settings overrides those of the user's that print, log, cache or keep files. All the others stand.
func (w *Workspace) settings(dir string) []string {
	config, _ := w.fence.Config(dir)
	if config == "" {
		config = filepath.Join(w.Dir, "empty.cfg")
	}
	return []string{
		"ANSIBLE_CONFIG=" + config,
		"ANSIBLE_LOCAL_TEMP=" + filepath.Join(w.Dir, "tmp"),
		"ANSIBLE_SSH_CONTROL_PATH_DIR=" + w.socketDir(),
		"ANSIBLE_STDOUT_CALLBACK=gapready_events",
		"ANSIBLE_CALLBACK_WHITELIST=gapready_events",
		"ANSIBLE_CALLBACKS_ENABLED=gapready_events",
		"ANSIBLE_LOG_PATH=" + os.DevNull,
		"ANSIBLE_CACHE_PLUGIN=memory",
		"ANSIBLE_RETRY_FILES_ENABLED=False",
		"ANSIBLE_DEPRECATION_WARNINGS=False",
		"ANSIBLE_FORCE_COLOR=False",
		"ANSIBLE_NO_LOG=False",
		"ANSIBLE_DEBUG=False",
		"ANSIBLE_VERBOSITY=0",
	}
}

// readEvents reads Ansible's output to its end, and returns the lines that are not events.
func readEvents(output io.Reader, handle func(Event)) string {
	var remarks strings.Builder
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		if event, isEvent := parseEvent(lines.Text()); isEvent {
			if event.Host == "" {
				event.Remarks = remarks.String()
			}
			handle(event)
		} else if remarks.Len() < maxRemarks {
			remarks.WriteString(lines.Text() + "\n")
		}
	}
	if err := lines.Err(); err != nil {
		remarks.WriteString(words.Sprintf("The rest of Ansible's output could not be read: %v", err) + "\n")
	}
	_, _ = io.Copy(io.Discard, output) // so that Ansible can end
	return remarks.String()
}

func parseEvent(line string) (event Event, isEvent bool) {
	text, marked := strings.CutPrefix(line, eventMark)
	if !marked {
		return Event{}, false
	}
	err := json.Unmarshal([]byte(text), &event)
	return event, err == nil
}

func (w *Workspace) writeEmptyConfig() error {
	return os.WriteFile(filepath.Join(w.Dir, "empty.cfg"), nil, 0o600)
}

// keepHomeClean returns what to call after Ansible, which makes ~/.ansible even when it is told to use other folders.
// That folder stays only if it was there before, or if something was put into it.
func keepHomeClean() (after func()) {
	ansibleHome := filepath.Join(os.Getenv("HOME"), ".ansible")
	_, err := os.Lstat(ansibleHome)
	if err == nil || !filepath.IsAbs(ansibleHome) {
		return func() {}
	}
	return func() { _ = os.Remove(ansibleHome) }
}
