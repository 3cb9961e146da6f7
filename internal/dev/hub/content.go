package hub

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"math/big"
	"net/http"
	"path/filepath"
	"testing"
	"time"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/gapready/gapready/internal/dev/rig"
)

// Image has the digests of what was pushed for one arch.
type Image struct{ Manifest, Config, Layer digest.Digest }

func (r *Registry) client() *auth.Client {
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}
	return &auth.Client{
		Client:     &http.Client{Transport: transport},
		Credential: auth.StaticCredential(r.Address, auth.Credential{Username: "admin", Password: Password}),
	}
}

// Push adds a tag, and returns its images by arch. With several arches the tag is a list.
func (r *Registry) Push(repository, tag string, arches ...string) map[string]Image {
	repo := &remote.Repository{Client: r.client(), PlainHTTP: !r.options.TLS, Reference: registry.Reference{Registry: r.Address, Repository: repository}}
	push := func(mediaType string, value any, reference string) oci.Descriptor {
		data, err := json.Marshal(value)
		rig.Must(r.t, err)
		descriptor := content.NewDescriptorFromBytes(mediaType, data)
		if reference != "" {
			rig.Must(r.t, repo.PushReference(r.t.Context(), descriptor, bytes.NewReader(data), reference))
		} else {
			rig.Must(r.t, repo.Push(r.t.Context(), descriptor, bytes.NewReader(data)))
		}
		return descriptor
	}
	pushed, list, ownTag := map[string]Image{}, oci.Index{MediaType: oci.MediaTypeImageIndex}, ""
	if len(arches) == 1 {
		ownTag = tag
	}
	for _, arch := range arches {
		platform := oci.Platform{OS: "linux", Architecture: arch}
		manifest := oci.Manifest{
			MediaType: oci.MediaTypeImageManifest, Config: push(oci.MediaTypeImageConfig, platform, ""),
			Layers: []oci.Descriptor{push(oci.MediaTypeImageLayer, repository+tag+arch, "")},
		}
		manifest.SchemaVersion, list.SchemaVersion = 2, 2
		entry := push(manifest.MediaType, manifest, ownTag)
		entry.Platform = &platform
		list.Manifests = append(list.Manifests, entry)
		pushed[arch] = Image{entry.Digest, manifest.Config.Digest, manifest.Layers[0].Digest}
	}
	if ownTag == "" {
		push(list.MediaType, list, tag)
	}
	return pushed
}

// Do sends a request as admin, and returns the answer's body. It must succeed.
func (r *Registry) Do(method, path string) string {
	scheme := "http://"
	if r.options.TLS {
		scheme = "https://"
	}
	request, err := http.NewRequestWithContext(r.t.Context(), method, scheme+r.Address+path, nil)
	rig.Must(r.t, err)
	response, err := r.client().Do(request)
	rig.Must(r.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode/100 != 2 {
		r.t.Fatalf("%s %s: %s %s %v", method, path, response.Status, body, err)
	}
	return string(body)
}

// certificate makes one for Name that is its own authority. The file ca.crt is alone in its folder.
func certificate(t testing.TB) (pair tls.Certificate, caFile, keyFile string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	rig.Must(t, err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), DNSNames: []string{Name}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	template.Subject.CommonName = Name
	signed, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	rig.Must(t, err)
	private, err := x509.MarshalECPrivateKey(key)
	rig.Must(t, err)
	folder := t.TempDir()
	rig.Write(t, folder, map[string]string{
		"public/ca.crt": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})),
		"hub.key":       string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: private})),
	})
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key}, filepath.Join(folder, "public/ca.crt"), filepath.Join(folder, "hub.key")
}
