package osdetect

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/rig"
)

// line is the part of a Release that detection works out.
func line(r Release) string {
	return fmt.Sprintf("%s|%s|%s|%s|%s|%t", r.ID, r.Name, r.Release, r.Series, r.Family, r.Supported)
}

func TestCorpus(t *testing.T) {
	dir := t.TempDir()
	rig.Run(t, "tar", "-xf", rig.Corpus(t, "release-roots.tar.gz"), "-C", dir)
	roots, err := os.ReadDir(dir)
	rig.Must(t, err)
	got := map[string]string{}
	for _, root := range roots {
		release, err := Detect(os.DirFS(filepath.Join(dir, root.Name())))
		rig.Must(t, err)
		got[root.Name()] = line(release)
	}
	want := map[string]string{
		"almalinux10":    "almalinux|AlmaLinux|10.0|10|rpm|true",
		"alpine":         "alpine|Alpine Linux|3.23.2|||false",
		"amazon2023":     "amzn|Amazon Linux|2023|2023|rpm|true",
		"arch":           "arch|Arch Linux||||false",
		"centos5":        "centos|CentOS|5.11|5|rpm|true",
		"centos7":        "centos|CentOS|7.1|7|rpm|true",
		"centosstream10": "centos|CentOS Stream|10|10|rpm|true",
		"centosstream8":  "centos|CentOS Stream|8|8|rpm|true",
		"centosstream9":  "centos|CentOS Stream|9|9|rpm|true",
		"cloudlinux7":    "cloudlinux|CloudLinux|7.3||rpm|false",
		"debian10":       "debian|Debian|10.11|10|deb|true",
		"debian13":       "debian|Debian|13.1|13|deb|true",
		"debian8":        "debian|Debian|8.2|8|deb|true",
		"debiantesting":  "debian|Debian|bookworm/sid||deb|false",
		"fedora42":       "fedora|Fedora|42|42|rpm|true",
		"linuxmint17":    "ubuntu|LinuxMint|17.3||deb|false",
		"opensuse15":     "opensuse-leap|openSUSE Leap|15.2|||false",
		"oracle7":        "ol|Oracle Linux|7.5|7|rpm|true",
		"rhel10":         "rhel|RHEL|10.0|10|rpm|true",
		"rhel6":          "rhel|RHEL|6.5|6|rpm|true",
		"rhel7":          "rhel|RHEL|7.0|7|rpm|true",
		"rhel9":          "rhel|RHEL|9.6|9|rpm|true",
		"rocky":          "rocky|Rocky Linux|8.4|8|rpm|true",
		"rocky10":        "rocky|Rocky Linux|10.0|10|rpm|true",
		"rocky9":         "rocky|Rocky Linux|9.3|9|rpm|true",
		"scientific7":    "rhel|Scientific Linux|7.2||rpm|false",
		"sles12":         "sles|SLES|12.1|||false",
		"ubuntu14":       "ubuntu|Ubuntu|14.04.3|14.04|deb|true",
		"ubuntu16":       "ubuntu|Ubuntu|16.04.1|16.04|deb|true",
		"ubuntu24":       "ubuntu|Ubuntu|24.04.3|24.04|deb|true",
		"ubuntu2604":     "ubuntu|Ubuntu|26.04|26.04|deb|true",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
