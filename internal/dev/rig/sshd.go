package rig

import (
	"maps"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

// SSHNode is a machine that testdata/rigs/sshd-node runs. It lets in root and tty by key, and ops by password.
// sudo asks ops for the password, and gives tty root only on a terminal. Programs in its /opt/bin come first on the PATH.
type SSHNode struct {
	Root, Address string
	// Log is the file to which sshd writes each login.
	Log string
}

// Logins is what lets a client into an SSHNode, and lets the client know it.
type Logins struct{ HostKey, AuthorizedKey, Password string }

// Write fills the node's root with what sshd needs, and with these files.
func (n SSHNode) Write(t testing.TB, logins Logins, files map[string]string) {
	hash := strings.TrimSpace(Run(t, "openssl", "passwd", "-6", logins.Password))
	all := map[string]string{
		"bin": "-> usr/bin", "sbin": "-> usr/sbin", "lib": "-> usr/lib", "lib64": "-> usr/lib64",
		"usr/": "", "proc/": "", "dev/": "", "run/": "", "tmp/": "", "var/tmp/": "", "root/": "", "home/ops/": "", "home/tty/": "",
		"etc/passwd": "root:x:0:0::/root:/bin/bash\nops:x:1000:1000::/home/ops:/bin/bash\ntty:x:1001:1000::/home/tty:/bin/sh\nsshd:x:100:1000::/run/sshd:/bin/false\n",
		"etc/shadow": "root:" + hash + ":1::::::\nops:" + hash + ":1::::::\ntty:*:1::::::\n", "etc/group": "root:x:0:\ntty:x:5:\nops:x:1000:\n",
		// Without this file, sshd -e complains on the terminal of each login.
		"var/log/lastlog": "-> ../../run/lastlog",
		"etc/hosts":       "127.0.0.1 node\n",
		"etc/pam.d/other": "auth required pam_unix.so nodelay\naccount required pam_unix.so\nsession required pam_permit.so\n",
		"etc/sudoers":     "Defaults !lecture, secure_path=/opt/bin:/usr/bin\nDefaults:tty requiretty\nroot ALL=(ALL) ALL\nops ALL=(ALL) ALL\ntty ALL=(ALL) NOPASSWD: ALL\n",
		"etc/ssh/host":    logins.HostKey,
		"etc/keys/root":   logins.AuthorizedKey, "etc/keys/tty": logins.AuthorizedKey,
		"etc/ssh/sshd_config": "ListenAddress " + n.Address + "\nHostKey /etc/ssh/host\nAuthorizedKeysFile /etc/keys/%u\nStrictModes no\n" +
			"PidFile none\nPrintLastLog no\nLogLevel INFO\nMaxStartups 100\nSubsystem sftp internal-sftp\nSetEnv PATH=/opt/bin:/usr/bin\nInclude /etc/ssh/more*\n",
	}
	maps.Copy(all, files)
	Write(t, n.Root, all)
	Run(t, "sh", "-c", `cd "$0" && chmod 755 . && chmod 1777 tmp var/tmp && chmod 600 etc/ssh/host* && chown 1000 home/ops &&
		chown 1001 home/tty && mkdir -p opt/bin && chmod -R 755 opt`, n.Root)
}

// Boot runs sshd until the test ends. stop ends it and every process of the node sooner, as a power cut would.
func (n SSHNode) Boot(t testing.TB, noexec ...string) (stop func()) {
	log, err := os.OpenFile(n.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	Must(t, err)
	defer log.Close()
	sshd := exec.Command(Source("testdata", "rigs", "sshd-node"), append([]string{n.Root}, noexec...)...)
	sshd.Stderr = log
	// The test may have entered a folder that it then searches for processes.
	sshd.Dir = "/"
	sshd.Env = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin"}
	Must(t, sshd.Start())
	stop = sync.OnceFunc(func() {
		_ = sshd.Process.Kill()
		_ = sshd.Wait()
	})
	t.Cleanup(stop)
	WaitFor(t, "sshd to listen", func() bool {
		conn, err := net.Dial("tcp", n.Address)
		return err == nil && conn.Close() == nil
	})
	return stop
}

// WaitFor fails the test if something does not come to hold within a minute.
func WaitFor(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("waited a minute for %s", what)
		}
	}
}
