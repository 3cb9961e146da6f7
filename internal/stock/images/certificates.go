package images

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"path/filepath"
	"slices"

	"github.com/gapready/gapready/internal/base/rootfs"
	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
)

// Certificates are the authorities that a client trusts, and its own certificate and key, all in PEM.
type Certificates struct{ Authorities, Cert, Key []byte }

// FileError is a certificate file that cannot be used.
type FileError struct {
	Path string
	Err  error
}

func (e *FileError) Error() string { return words.Sprintf("cannot use %s: %v", e.Path, e.Err) }

// ReadCertificates reads the files and folders that access names, on this machine.
func ReadCertificates(access installer.Access) (found Certificates, err error) {
	authorities, certFile, keyFile := slices.Clone(access.CAFiles), access.CertFile, access.KeyFile
	for _, folder := range access.CertFolders {
		entries, _ := os.ReadDir(folder) // clients go on without it
		for _, entry := range entries {
			switch name := filepath.Join(folder, entry.Name()); filepath.Ext(name) {
			case ".crt":
				authorities = append(authorities, name)
			case ".cert":
				certFile, keyFile = name, name[:len(name)-len(".cert")]+".key"
			}
		}
	}
	for _, name := range authorities {
		pem, err := readPEM(name)
		if err != nil {
			return found, err
		}
		found.Authorities = slices.Concat(found.Authorities, pem, []byte("\n"))
	}
	if certFile == "" || keyFile == "" {
		return found, nil
	}
	if found.Cert, err = readPEM(certFile); err != nil {
		return found, err
	}
	if found.Key, err = readPEM(keyFile); err != nil {
		return found, err
	}
	if _, err := tls.X509KeyPair(found.Cert, found.Key); err != nil {
		return found, &FileError{certFile, err}
	}
	return found, nil
}

func readPEM(name string) ([]byte, error) {
	pem, err := textfile.ReadRaw(rootfs.Live, name, textfile.MaxConfigSize)
	if err != nil {
		return nil, &FileError{name, words.Cause(err)}
	}
	return pem, nil
}

// tlsConfig trusts what this machine trusts, and the certificates of access, and the extra ones.
func tlsConfig(access installer.Access, extra Certificates) (*tls.Config, error) {
	own, err := ReadCertificates(access)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{InsecureSkipVerify: access.SkipVerify}
	// Loading the machine's authorities takes a while, so crypto/tls is left to do it when it needs them.
	if authorities := slices.Concat(own.Authorities, extra.Authorities); len(authorities) > 0 {
		if config.RootCAs, err = x509.SystemCertPool(); err != nil {
			return nil, err
		}
		config.RootCAs.AppendCertsFromPEM(authorities)
	}
	for _, certificates := range []Certificates{own, extra} {
		if len(certificates.Cert) == 0 {
			continue
		}
		pair, err := tls.X509KeyPair(certificates.Cert, certificates.Key)
		if err != nil {
			return nil, err
		}
		config.Certificates = append(config.Certificates, pair)
	}
	return config, nil
}
