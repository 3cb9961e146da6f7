//go:build real

package report

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/gapready/gapready/internal/dev/rig"
)

// browser is one tab of headless Chromium, driven by the DevTools protocol over a pipe.
type browser struct {
	t        *testing.T
	commands *os.File
	replies  *bufio.Reader
	session  string
	calls    int
	// requests are the addresses that the current page asked for.
	requests []string
}

type params map[string]any

func startBrowser(t *testing.T) *browser {
	theirCommands, commands, err := os.Pipe()
	rig.Must(t, err)
	replies, theirReplies, err := os.Pipe()
	rig.Must(t, err)
	rig.Must(t, replies.SetReadDeadline(time.Now().Add(5*time.Minute)))
	profile, err := os.MkdirTemp("", "chromium") // not t.TempDir, which fails if a child process writes to it late
	rig.Must(t, err)
	cmd := exec.Command(rig.Source("testdata", "rigs", "chromium"), "--remote-debugging-pipe", "--user-data-dir="+profile)
	cmd.ExtraFiles = []*os.File{theirCommands, theirReplies}
	rig.Must(t, cmd.Start())
	rig.Must(t, theirCommands.Close())
	rig.Must(t, theirReplies.Close())
	t.Cleanup(func() { _, _, _ = commands.Close(), cmd.Wait(), os.RemoveAll(profile) }) // it ends with its pipe

	b := &browser{t: t, commands: commands, replies: bufio.NewReader(replies)}
	var tab struct{ TargetID, SessionID string }
	b.call("Target.createTarget", params{"url": "about:blank"}, &tab)
	b.call("Target.attachToTarget", params{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	b.call("Network.enable", nil, nil)
	b.call("Page.enable", nil, nil)
	return b
}

type message struct {
	ID            int
	Method        string
	Result, Error json.RawMessage
	Params        struct{ Request struct{ URL string } }
}

func (b *browser) await(wanted func(message) bool) message {
	b.t.Helper()
	for {
		data, err := b.replies.ReadBytes(0)
		if err != nil {
			b.t.Fatalf("Chromium does not answer (is it installed?): %v", err)
		}
		var m message
		rig.Must(b.t, json.Unmarshal(data[:len(data)-1], &m))
		switch {
		case m.Method == "Page.javascriptDialogOpening":
			b.t.Fatal("the page ran a script")
		case m.Method == "Network.requestWillBeSent":
			b.requests = append(b.requests, m.Params.Request.URL)
		case wanted(m):
			return m
		}
	}
}

func (b *browser) send(method string, arguments params) {
	b.calls++
	command := params{"id": b.calls, "method": method, "params": arguments}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	data, err := json.Marshal(command)
	rig.Must(b.t, err)
	_, err = b.commands.Write(append(data, 0))
	rig.Must(b.t, err)
}

func (b *browser) call(method string, arguments params, result any) {
	b.t.Helper()
	b.send(method, arguments)
	reply := b.await(func(m message) bool { return m.ID == b.calls })
	if reply.Error != nil {
		b.t.Fatalf("%s: %s", method, reply.Error)
	}
	if result != nil {
		rig.Must(b.t, json.Unmarshal(reply.Result, result))
	}
}

func (b *browser) open(file string) {
	b.requests = nil
	b.send("Page.navigate", params{"url": "file://" + file})
	for b.eval("location.pathname + document.readyState") != file+"complete" {
		time.Sleep(20 * time.Millisecond)
	}
}

// eval returns the value of a script as text, or nothing while the page is being replaced.
func (b *browser) eval(script string) string {
	b.send("Runtime.evaluate", params{"expression": "String(" + script + ")"})
	reply := b.await(func(m message) bool { return m.ID == b.calls })
	var got struct{ Result struct{ Value string } }
	_ = json.Unmarshal(reply.Result, &got)
	return got.Result.Value
}

// save writes what a command returns, a picture or a PDF, where `go test -artifacts` keeps it.
func (b *browser) save(name, method string, arguments params) string {
	var got struct{ Data []byte }
	b.call(method, arguments, &got)
	file := filepath.Join(b.t.ArtifactDir(), name)
	rig.Must(b.t, os.WriteFile(file, got.Data, 0o644))
	return file
}
