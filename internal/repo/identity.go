package repo

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gapready/gapready/internal/base/textfile"
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/rpm"
	"github.com/gapready/gapready/osdetect"
)

// sampleSize bounds the packages whose versions are looked at.
const sampleSize = 2000

// samplePackages reads names, versions and architectures from the names of some package files.
func samplePackages(fsys fs.FS, info facts.RepositoryInfo) []*deps.Package {
	var sample []*deps.Package
	for _, source := range info.Sources {
		looked := 0
		_ = fs.WalkDir(fsys, source.Dir, func(_ string, entry fs.DirEntry, _ error) error { // what cannot be listed tells nothing
			looked++
			if looked > sampleSize || entry == nil {
				return fs.SkipAll
			}
			if p := packageOfFileName(entry.Name(), info.Family); p != nil {
				sample = append(sample, p)
			}
			return nil
		})
	}
	return sample
}

// packageOfFileName reads name-version-release.arch.rpm or name_version_arch.deb.
func packageOfFileName(name string, family osdetect.Family) *deps.Package {
	stem, isPackage := strings.CutSuffix(name, "."+string(family))
	if !isPackage {
		return nil
	}
	if family == osdetect.Debian {
		if parts := strings.Split(stem, "_"); len(parts) == 3 {
			return &deps.Package{Name: parts[0], Version: parts[1], Arch: parts[2]}
		}
		return nil
	}
	arch := path.Ext(stem)
	parts := strings.Split(strings.TrimSuffix(stem, arch), "-")
	versionAt := len(parts) - 2
	if versionAt < 1 || arch == "" {
		return nil
	}
	return &deps.Package{Name: strings.Join(parts[:versionAt], "-"), Version: strings.Join(parts[versionAt:], "-"), Arch: arch[1:]}
}

// identity is a distribution and a series, either of which may be unknown.
type identity struct{ distribution, series string }

// or fills in what is unknown from weaker evidence, unless that contradicts what is known.
func (id identity) or(other identity) identity {
	if contradicts(id.distribution, other.distribution) || contradicts(id.series, other.series) {
		return id
	}
	return identity{cmp.Or(id.distribution, other.distribution), cmp.Or(id.series, other.series)}
}

func contradicts(a, b string) bool { return a != "" && b != "" && a != b }

func identify(info *facts.RepositoryInfo, fsys fs.FS, packages []*deps.Package) {
	var id identity
	info.Arch = deps.MainArch(packages)
	if info.Family == osdetect.Debian {
		id = debianIdentity(packages).or(suiteIdentity(info.Sources)).or(diskIdentity(fsys))
		if arches := aptArches(fsys, info.Sources); len(arches) == 1 {
			info.Arch = cmp.Or(info.Arch, arches[0])
		}
	} else {
		text, _ := textfile.Read(fsys, ".treeinfo") // most images have none
		tree := rpm.ParseTreeInfo(text)
		id = mostPackages(packages, distTagIdentity, 1, 0.5).or(releasePackageIdentity(packages)).or(treeIdentity(tree))
		info.Arch = cmp.Or(info.Arch, deps.GoArch(tree.Arch))
	}
	info.Distribution = id.distribution
	info.Series = id.series
}

// mostPackages lets each package whose version tells an identity vote for it.
// The winner needs at least fewest votes, and more than share of all votes.
func mostPackages(packages []*deps.Package, tell func(version string) identity, fewest int, share float64) identity {
	votes := map[identity]int{}
	total := 0
	step := 1 + len(packages)/sampleSize
	for i := 0; i < len(packages); i += step {
		if id := tell(packages[i].Version); id != (identity{}) {
			votes[id]++
			total++
		}
	}
	for id, count := range votes {
		if count >= fewest && float64(count) > share*float64(total) {
			return id
		}
	}
	return identity{}
}

var distTag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`-.*?[._+](el|an|ky|oe|tl|amzn|fc|uelc?|ocs?|al|alnx|eulerosv2r)(\d+)(?:sp(\d+))?(?:$|\D)`)
})

var tagDistributions = map[string]string{"an": "anolis", "tl": "tencentos", "amzn": "amzn", "fc": "fedora", "oc": "opencloudos", "ocs": "opencloudos", "alnx": "alinux"}

func distTagIdentity(version string) identity {
	match := distTag().FindStringSubmatch(version)
	if match == nil {
		return identity{}
	}
	tag, number, servicePack := match[1], match[2], match[3]
	switch {
	case tag == "ky":
		return identity{"kylin", "V" + number}
	case tag == "uelc":
		return identity{"uos", number + "a"}
	case tag == "uel":
		return identity{"uos", number + "e"}
	case tag == "al" && number == "7":
		return identity{"alinux", "2"}
	case tag == "al" && number == "8":
		return identity{"alinux", "3"}
	case tag == "eulerosv2r" && number == "7": // which SP5 uses too
		return identity{"euleros", "2.0"}
	case tag == "eulerosv2r":
		return identity{"euleros", "2.0 SP" + number}
	case tag == "oe" && len(number) == 4 && servicePack != "":
		return identity{"openEuler", number[:2] + "." + number[2:] + " SP" + servicePack}
	case tag == "oe" && len(number) == 4:
		return identity{"openEuler", number[:2] + "." + number[2:]}
	case tag == "oe": // oe1 was used from 20.03 to 21.09
		return identity{"openEuler", ""}
	default:
		return identity{tagDistributions[tag], number}
	}
}

// releasePackageIdentity tells the rebuilds of RHEL apart. Oracle ships a redhat-release beside its own.
func releasePackageIdentity(packages []*deps.Package) identity {
	found := map[string]bool{}
	for _, p := range packages {
		switch p.Name {
		case "centos-release", "centos-linux-release", "centos-stream-release":
			found["centos"] = true
		case "redhat-release", "redhat-release-server":
			found["rhel"] = true
		case "oraclelinux-release":
			found["ol"] = true
		case "rocky-release", "almalinux-release", "anolis-release", "tencentos-release", "opencloudos-release", "bclinux-release":
			found[strings.TrimSuffix(p.Name, "-release")] = true
		}
	}
	if found["ol"] {
		delete(found, "rhel")
	}
	distributions := slices.Collect(maps.Keys(found))
	if len(distributions) != 1 {
		return identity{}
	}
	return identity{distribution: distributions[0]}
}

func treeIdentity(tree rpm.TreeInfo) identity {
	major, _, _ := strings.Cut(tree.Version, ".")
	if strings.Trim(major, "0123456789") != "" {
		major = ""
	}
	first, _, _ := strings.Cut(strings.ToLower(tree.Name), " ")
	switch first {
	case "centos", "rocky", "almalinux", "anolis", "fedora":
		return identity{first, major}
	case "red":
		return identity{"rhel", major}
	case "oracle":
		return identity{"ol", major}
	case "kylin":
		return identity{"kylin", ""}
	case "openeuler":
		return identity{"openEuler", ""}
	}
	return identity{}
}
