package shell_test

import (
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/internal/fleet/shell"
)

func TestAPortThatIsNoSSHServerIsGivenUp(t *testing.T) {
	for _, c := range []struct{ name, first, repeated string }{
		{name: "silent"},
		{name: "silent after its banner", first: "SSH-2.0-OpenSSH_7.4\r\n"},
		{name: "trickles", repeated: "."},
	} {
		t.Run(c.name, func(t *testing.T) {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			rig.Must(t, err)
			defer listener.Close()
			go func() {
				conn, err := listener.Accept()
				if err != nil {
					return
				}
				defer conn.Close()
				for text := c.first; t.Context().Err() == nil; text = c.repeated {
					_, _ = conn.Write([]byte(text))
					time.Sleep(50 * time.Millisecond)
				}
			}()
			keys, err := shell.LoadHostKeys(filepath.Join(t.TempDir(), "known_hosts"), false)
			rig.Must(t, err)
			login := shell.Login{Address: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port, User: "root", Timeout: time.Second}
			if _, err := shell.Dial(t.Context(), login, keys); err == nil || !strings.Contains(err.Error(), "did not answer as an SSH server") {
				t.Errorf("got %v", err)
			}
		})
	}
}
