//go:build real

package pack

import (
	"path/filepath"
	"testing"
)

func TestRealPackagesTooNewForEL7AreNoted(t *testing.T) {
	dir := t.TempDir()
	build := func(name, version, tags, payload string) {
		spec := "Name: " + name + "\nVersion: " + version + "\nRelease: 1.el7\nLicense: MIT\nSummary: a\nBuildArch: noarch\n" + tags + "%description\n%files\n"
		rpmbuild(t, dir, spec, "_binary_payload "+payload)
	}
	build("fine", "1~rc1", "", "w2.xzdio")
	build("zstd", "1", "", "w3.zstdio")
	build("rich", "1", "Recommends: (a or b)\n", "w9.gzdio")
	build("caret", "1^git", "", "w9.gzdio")
	result, _ := mustPack(t, filepath.Join(t.TempDir(), "new.iso"), dir)
	same(t, "EL7 cannot install 3 packages, which need rpmlib(CaretInVersions), rpmlib(PayloadIsZstd) and rpmlib(RichDependencies) of rpm: "+
		"caret-1^git-1.el7.noarch.rpm, rich-1-1.el7.noarch.rpm and zstd-1-1.el7.noarch.rpm.", result.Notes[len(result.Notes)-1])
}
