package kubekey3

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"path/filepath"
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer/kubekey"
	"github.com/gapready/gapready/internal/report"
)

// checkKeptCertificates looks at those that an earlier run left in the work folder. kk uses them again, whatever addresses they are for.
// Where etcd is installed already, kk first replaces them with that etcd's own.
func (c *cluster) checkKeptCertificates() {
	isInstalled := func(host kubekey.Host) bool { return host.State().HasAny(facts.EtcdEnv) }
	if c.etcdType != "kubekey" || slices.ContainsFunc(c.etcdHosts, isInstalled) {
		return
	}
	folder := c.Path(filepath.Join(c.Work.Dir, "pki/etcd"))
	for _, host := range c.etcdHosts {
		stem := filepath.Join(folder, "member-"+host.Name)
		if _, err := os.Stat(stem + ".pem"); err != nil {
			continue
		}
		if err := verifyCertificate(stem, filepath.Join(folder, "ca.pem"), host.InternalAddress); err != nil {
			c.plan.Findings = append(c.plan.Findings, report.Finding{
				ID: report.Config, Status: report.Fail, Subject: "kept-certificates",
				Summary:  words.Sprintf("An earlier run left certificates in %s. kk will use them again, and they are not valid for %s.", folder, host.Name),
				Evidence: []string{err.Error()},
				Remedy:   report.Shell(report.Here, words.Command("mv", "-T", "--backup=numbered", folder, folder+".old")),
			})
			return
		}
	}
}

// verifyCertificate checks STEM.pem and STEM-key.pem as a client of that address will.
func verifyCertificate(stem, caFile, address string) error {
	pair, err := tls.LoadX509KeyPair(stem+".pem", stem+"-key.pem")
	if err != nil {
		return err
	}
	authority, err := os.ReadFile(caFile)
	if err != nil {
		return err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	_, err = pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: address})
	return err
}
