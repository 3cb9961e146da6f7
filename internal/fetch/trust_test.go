package fetch

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"github.com/gapready/gapready/internal/dev/rig"
)

type signer struct {
	*testing.T
	key *openpgp.Entity
}

func newSigner(t *testing.T) signer {
	key, err := openpgp.NewEntity("test", "", "", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	rig.Must(t, err)
	return signer{t, key}
}

func (s signer) publicKey() string {
	var text bytes.Buffer
	armored, err := armor.Encode(&text, openpgp.PublicKeyType, nil)
	rig.Must(s, err)
	rig.Must(s, errors.Join(s.key.Serialize(armored), armored.Close()))
	return text.String() + "\n"
}

func (s signer) detached(text string) string {
	var signature bytes.Buffer
	rig.Must(s, openpgp.ArmoredDetachSign(&signature, s.key, strings.NewReader(text), nil))
	return signature.String()
}

func (s signer) clear(text string) string {
	var signed bytes.Buffer
	writer, err := clearsign.Encode(&signed, s.key.PrivateKey, nil)
	rig.Must(s, err)
	_, err = io.WriteString(writer, text)
	rig.Must(s, errors.Join(err, writer.Close()))
	return signed.String()
}

func TestPlainHTTPNeedsASignature(t *testing.T) {
	for _, c := range []struct{ system, index, signature string }{
		{rocky, "repodata/repomd.xml", "repodata/repomd.xml.asc"},
		{debian, "Release", "Release.gpg"},
		{debian, "Release", "InRelease"},
	} {
		w, owner := newWorld(t, c.system), newSigner(t)
		w.fails("its index is not signed", w.plain)
		w.options.Sources.AllowUnauthenticated = true
		contains(t, w.succeeds(w.plain), w.plain+" could not be authenticated")
		w.options.Sources.AllowUnauthenticated = false

		signature := owner.detached(w.read(c.index))
		changed := map[string]string{c.index: w.read(c.index) + "\n"}
		if c.signature == "InRelease" {
			signature = owner.clear(w.read(c.index))
			changed = map[string]string{c.signature: strings.Replace(signature, "amd64", "arm64", 1)}
		}
		rig.Write(t, w.repository, map[string]string{c.signature: signature})
		w.fails("signed by a key that was not given", w.plain)
		w.options.Sources.Keyrings = []string{w.file("keys", strings.ReplaceAll(newSigner(t).publicKey()+owner.publicKey(), "\n", "\r\n"))}
		if notes := w.succeeds(w.plain); notes != "" {
			t.Error(notes)
		}
		rig.Write(t, w.repository, changed)
		w.fails("does not verify", w.plain)
	}
}

func TestOnlyWhatASignatureCoversIsTaken(t *testing.T) {
	w, owner := newWorld(t, debian), newSigner(t)
	w.options.Sources.Keyrings = []string{w.file("key", owner.publicKey())}
	rig.Write(t, w.repository, map[string]string{"InRelease": w.read("Release") + owner.clear("Origin: x\n") + w.read("Release")})
	w.fails("has no checksums", w.plain)

	rig.Write(t, w.repository, map[string]string{"InRelease": owner.clear("Valid-Until: Sat, 01 Feb 2020 10:00:00 UTC\n" + w.read("Release"))})
	w.fails("expired on 2020-02-01", w.plain)

	rig.Write(t, w.repository, map[string]string{"InRelease": owner.clear(w.read("Release")), "Packages": w.read("Packages") + "\n", "Packages.xz": w.read("Packages")})
	rig.Must(t, os.Remove(filepath.Join(w.repository, "Packages.gz")))
	w.fails("cannot get Packages: it does not match the checksum", w.plain)
}

func TestWhereKeysComeFrom(t *testing.T) {
	w, owner := newWorld(t, debian), newSigner(t)
	rig.Write(t, w.repository, map[string]string{"InRelease": owner.clear(w.read("Release"))})
	w.fails("was not given", "deb [trusted=yes] "+w.plain+" ./")
	w.succeeds("deb [signed-by=" + w.file("key.asc", owner.publicKey()) + "] " + w.plain + " ./")
	inline := strings.ReplaceAll(strings.ReplaceAll(owner.publicKey(), "\n\n", "\n.\n"), "\n", "\n ")
	w.succeeds(w.file("a.sources", "Types: deb\nURIs: "+w.plain+"\nSuites: ./\nSigned-By:\n "+inline))
	rig.Write(t, w.options.Sources.Machine, map[string]string{"etc/apt/trusted.gpg.d/own.asc": owner.publicKey()})
	w.succeeds(w.plain)
	w.fails("was not given", "deb [signed-by="+w.file("other.asc", newSigner(t).publicKey())+"] "+w.plain+" ./")

	w = newWorld(t, rocky)
	rig.Write(t, w.repository, map[string]string{"repodata/repomd.xml.asc": owner.detached(w.read("repodata/repomd.xml")), "key": owner.publicKey()})
	w.succeeds(w.file("a.repo", "[a]\nbaseurl="+w.plain+"\ngpgkey="+w.secure+"/key\n"))
	w.fails("was not given", w.file("a.repo", "[a]\nbaseurl="+w.plain+"\ngpgkey="+w.plain+"/key\n"))
	w.options.Sources.Keyrings = []string{w.file("page", "<html>")}
	w.fails("holds no OpenPGP key", w.plain)
}

func TestAMirrorIsNoMoreSecureThanItsList(t *testing.T) {
	w := newWorld(t, rocky)
	metalink := func(repomd string) string {
		return fmt.Sprintf(`<metalink><files><file name="repomd.xml"><verification><hash type="sha256">%x</hash></verification>
			<resources><url protocol="http">%s/repodata/repomd.xml</url></resources></file></files></metalink>`, sha256.Sum256([]byte(repomd)), w.plain)
	}
	rig.Write(t, w.repository, map[string]string{
		"secure-list": w.secure, "plain-list": w.plain, "local-list": "file://" + w.repository,
		"metalink": metalink(w.read("repodata/repomd.xml")), "other-metalink": metalink("another"),
	})
	listed := func(address string) string { return w.file("a.repo", "[a]\nmirrorlist="+address+"\n") }
	w.succeeds(listed(w.secure + "/metalink"))
	w.fails("not the one that its metalink describes", listed(w.secure+"/other-metalink"))
	w.fails("is not signed", listed(w.plain+"/metalink"))
	w.fails("is not signed", listed(w.plain+"/secure-list"))
	w.fails("is not signed", listed(w.secure+"/plain-list"))
	w.fails("has no http or https address", listed(w.secure+"/local-list"))

	w.fail("moved", func(response http.ResponseWriter, request *http.Request) {
		http.Redirect(response, request, w.plain+"/repodata/repomd.xml", http.StatusFound)
	})
	w.fails("redirects from HTTPS to plain HTTP", w.secure+"/moved")
}

func TestAnIndexCannotPointToAnotherServer(t *testing.T) {
	for _, outside := range []string{"SERVER/elsewhere/", "file:///etc/"} {
		w := newWorld(t, debian)
		w.rewriteIndex("Filename: ./lib", "Filename: "+strings.Replace(outside, "SERVER", w.plain, 1)+"lib")
		outcomes, err := w.fetch(w.secure)
		if !errors.Is(err, ErrNotProven) || w.timesAsked("lib_") > 0 || w.left() != "" {
			t.Errorf("%s: %v, and it left %q", outside, err, w.left())
		}
		contains(t, fmt.Sprint(outcomes[0].Notes), "whose index places it elsewhere")
	}
}

func TestAFileWithoutAChecksumIsRefused(t *testing.T) {
	w := newWorld(t, debian)
	w.rewriteIndex("", "")
	rig.Write(t, w.repository, map[string]string{"Packages": strings.NewReplacer("MD5sum", "X-A", "SHA1", "X-B", "SHA256", "X-C").Replace(w.read("Packages"))})
	rig.Write(t, w.options.Output+".downloads", map[string]string{"other": ""})
	w.fails("its index has no checksum for it", w.secure)
}

func TestAPasswordIsSentAndNeverShown(t *testing.T) {
	w := newWorld(t, rocky)
	files := http.StripPrefix("/private", http.FileServer(http.Dir(w.repository)))
	w.fail("/private", func(response http.ResponseWriter, request *http.Request) {
		if _, password, _ := request.BasicAuth(); password != "s3cret" {
			response.WriteHeader(http.StatusUnauthorized)
			return
		}
		files.ServeHTTP(response, request)
	})
	with := func(server, password string) string { return strings.Replace(server, "://", "://me:"+password+"@", 1) }
	w.options.Sources.AllowUnauthenticated = true
	shown := []any{
		w.succeeds(with(w.plain, "s3cret") + "/private"),
		w.succeeds(w.file("a.repo", "[a]\nbaseurl="+w.secure+"/private\nusername=me\npassword=s3cret\n")),
		w.failure("401 Unauthorized", with(w.secure, "s3cret2")+"/private"),
		w.failure("not a valid http or https address", with(w.secure, "s3cret/s3cret")),
		w.failure("not a valid http or https address", with(w.secure, "$s3cret s3cret")),
	}
	w.fail("/private", nil)
	w.fail(".rpm", http.NotFound)
	shown = append(shown, said(w.failure("404", with(w.secure, "s3cret"))))
	w = newWorld(t, debian)
	shown = append(shown, w.failure("malformed", "deb "+with(w.secure, "s3cret")), w.failure("404", "deb "+with(w.secure, "s3cret")+" gone main"))
	if text := fmt.Sprint(shown...); strings.Contains(text, "s3cret") {
		t.Error(text)
	}
}
