package fleet

import (
	"strings"
	"testing"
)

// The messages are OpenSSH 9.2's, but for the last, which is spelled as by 7.4.
func TestProxyFailures(t *testing.T) {
	const closed = "kex_exchange_identification: Connection closed by remote host\r\nConnection closed by UNKNOWN port 65535"
	for _, c := range []struct{ name, options, printed, want string }{
		{"a silent bastion", "-J ops@gate", "Connection timed out during banner exchange\r\nConnection to 192.0.2.1 port 22 timed out\r\n" + closed,
			"cannot log in to the bastion ops@gate: Connection timed out"},
		{"nobody answers", "-o ProxyJump=gate", "Connection timed out during banner exchange\r\nConnection to UNKNOWN port 65535 timed out",
			"the bastion gate, or this node behind it"},
		{"a quiet proxy", `-o ProxyCommand="ssh -q -W %h:%p ops@gate"`, closed, "the bastion ops@gate: the connection failed with no message"},
		{"a password among the options", `-o ProxyCommand="sshpass -p s3cr3t@x ssh -W %h:%p gate"`, "Permission denied.\r\n" + closed, "Permission denied"},
		{"an old ssh", "-J gate", "Host key verification failed.\r\nssh_exchange_identification: Connection closed by remote host",
			"the bastion gate: the host key is not known"},
	} {
		got := (&ansibleRunner{}).proxyFailure(c.options + "\n" + c.printed).Error()
		if !strings.Contains(got, c.want) || strings.Contains(got, "s3cr3t") {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
