package kubekey3

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"testing"
	"time"

	"github.com/gapready/gapready/internal/dev/rig"
)

// keptCertificate leaves a certificate for node1's etcd, which is its own authority.
func keptCertificate(address string, lasts time.Duration) edit {
	return func(s *site) {
		public, private, err := ed25519.GenerateKey(nil)
		rig.Must(s, err)
		template := &x509.Certificate{IPAddresses: []net.IP{net.ParseIP(address)}, NotAfter: time.Now().Add(lasts)}
		certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
		rig.Must(s, err)
		key, err := x509.MarshalPKCS8PrivateKey(private)
		rig.Must(s, err)
		s.files["kubekey/pki/etcd/ca.pem"] = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))
		s.files["kubekey/pki/etcd/member-node1.pem"] = s.files["kubekey/pki/etcd/ca.pem"]
		s.files["kubekey/pki/etcd/member-node1-key.pem"] = string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	}
}

func TestCertificatesOfAnEarlierRun(t *testing.T) {
	testRules(t, []ruleCase{
		{"for this address", keptCertificate("192.0.2.1", time.Hour), nil},
		{"for an old address", keptCertificate("192.0.2.51", time.Hour), fails("kept-certificates")},
		{"expired", keptCertificate("192.0.2.1", -time.Hour), fails("kept-certificates")},
		{"without its key", all(keptCertificate("192.0.2.1", time.Hour), withFile("kubekey/pki/etcd/member-node1-key.pem", "")), fails("kept-certificates")},
		{"unused, since kubeadm runs etcd", all(keptCertificate("192.0.2.51", time.Hour), add("etcd: {type: kubeadm}")), nil},
	})
}
