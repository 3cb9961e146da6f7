//go:build real

package offline_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gapready/gapready/internal/dev/rig"
)

// This test's own namespace stands for a developer's machine: it gets a network card, and a server on it.
func TestRealATestCannotReachTheMachinesNetwork(t *testing.T) {
	if address := os.Getenv("SERVER"); address != "" {
		_, err := net.Dial("tcp", address)
		fmt.Printf("uid %d, unreachable: %t\n", os.Geteuid(), errors.Is(err, syscall.ENETUNREACH))
		return
	}
	rig.Run(t, "sh", "-ec", "ip link add card type veth peer name switch; ip address add 192.0.2.1/24 dev card; ip link set card up")
	t.Cleanup(func() { rig.Run(t, "ip", "link", "delete", "card") })
	server, err := net.Listen("tcp", "192.0.2.1:0")
	rig.Must(t, err)
	defer server.Close()
	conn, err := net.Dial("tcp", server.Addr().String())
	rig.Must(t, err)
	rig.Must(t, conn.Close())

	dir := t.TempDir()
	self, err := os.Executable()
	rig.Must(t, err)
	rig.Run(t, "install", "-m", "755", self, filepath.Join(dir, "test"))
	rig.Run(t, "chmod", "755", dir, filepath.Dir(dir))
	for _, uid := range []uint32{0, 1234} {
		test := exec.Command(filepath.Join(dir, "test"), "-test.run", t.Name())
		test.Dir, test.Env = dir, []string{"SERVER=" + server.Addr().String()}
		test.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uid, Gid: uid}}
		if got, want := rig.Output(t, test), fmt.Sprintf("uid %d, unreachable: true", uid); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
