package cli_test

import (
	"testing"

	"github.com/gapready/gapready/internal/report"
	"github.com/gapready/gapready/osdetect"
)

func describedAs(name, id, versionID, version string, more ...string) map[string]string {
	return osRelease(append(more, `NAME="`+name+`"`, `ID="`+id+`"`, `VERSION_ID="`+versionID+`"`, `VERSION="`+version+`"`)...)
}

func TestSystemsOfChinaGetTheirOwnISO(t *testing.T) {
	for _, c := range []struct {
		system   map[string]string
		iso, tag string
	}{
		{describedAs("Kylin Linux Advanced Server", "kylin", "V11", "V11 (Swan25)"), "kylin-v11-rpms-amd64.iso", "ky11"},
		{describedAs("Kylin Linux Advanced Server", "kylin", "V10", "V10 (GFB)"), "kylin-v10-gfb-amd64.iso", "ky10"},
		{describedAs("BigCloud Enterprise Linux", "bclinux", "21.10", "21.10 (LTS-SP2)"), "bclinux-21.10-amd64.iso", "oe1"},
		{describedAs("BigCloud Enterprise Linux", "bclinux", "8.8", "8.8 (Core)", `PLATFORM_ID="platform:an8"`), "bclinux-8.8-amd64.iso", "an8"},
		{describedAs("OpenCloudOS", "opencloudos", "8.6", "8.6", `PLATFORM_ID="platform:oc8"`), "opencloudos-8.6-amd64.iso", "oc8"},
		{describedAs("OpenCloudOS", "opencloudos", "9.2", "9.2", `ID_LIKE="opencloudos"`), "repo.iso", "oc9"},
		{describedAs("Alibaba Cloud Linux", "alinux", "3", "3 (Soaring Falcon)", `PLATFORM_ID="platform:al8"`), "alinux-3-amd64.iso", "al8"},
		{describedAs("EulerOS", "euleros", "2.0", "2.0 (SP10)"), "euleros-2.0-amd64.iso", "eulerosv2r10"},
		{describedAs("NeoKylin Linux Advanced Server", "neokylin", "V7Update6", "V7Update6 (Chromium)", `ID_LIKE="fedora"`), "neokylin-V7Update6-amd64.iso", "el7"},
	} {
		w := newWorld(t)
		w.node("n", c.system, "bash 5-1."+c.tag+" x86_64")
		w.image(c.iso, osdetect.RPM, "socat 1-1."+c.tag+" x86_64")
		w.image("centos-8-amd64.iso", osdetect.RPM, "socat 1-1.el8 x86_64")
		w.check(0, "--package", "socat").has(report.OSRelease, report.Pass, "").has(report.ImageName, report.Pass, "fits").chose("", c.iso)
	}
}

func TestUOSEditionsAreDifferentSystems(t *testing.T) {
	const folder = "kubekey/repository/amd64/uos/20/"
	w := newWorld(t)
	system := describedAs("UnionTech OS Server 20", "uos", "20", "20", `PLATFORM_ID="platform:uelc20"`)
	system["var/lib/rpm/Packages"] = "db"
	w.node("n", system, "bash 5-1.uelc20 x86_64")
	w.image(folder+"uos-20-one-amd64.iso", osdetect.RPM, each(kubeKeyPackages, "1-1.uel20 x86_64")...)
	w.leavesAlone(1).has(report.ImageName, report.Fail, "no valid ISO for UOS 20a amd64").has(report.ImageName, report.Fail, "is for uos 20e amd64")
	w.image(folder+"uos-20-two-amd64.iso", osdetect.RPM, each(kubeKeyPackages, "1-1.uelc20 x86_64")...)
	w.cures(map[string]string{folder + "uos-20-amd64.iso": "uos-20-two-amd64.iso"})
}

func TestASystemInNoTableIsJudgedByNameOrByISOFlag(t *testing.T) {
	const folder = "kubekey/repository/amd64/ctyunos/2.0.1/"
	const wanted = folder + "ctyunos-2.0.1-amd64.iso"
	w := newWorld(t)
	system := describedAs("ctyunos", "ctyunos", "2.0.1", "2.0.1")
	system["var/lib/rpm/Packages"], system["usr/bin/dnf"] = "db", ""
	w.node("n", system, "bash 5-1.ctl2 x86_64")
	w.image(folder+"repo.iso", osdetect.RPM, each(kubeKeyPackages, "1-1.ctl2 x86_64")...)
	w.leavesAlone(1).has(report.OSRelease, report.Warn, "gapready does not know").
		has(report.ImageName, report.Fail, "does not have this system's name in its file name (packages: installable). To use it anyway, pass it with --iso")
	w.cures(map[string]string{wanted: "repo.iso"}, "--iso", w.path(folder+"repo.iso"))

	w.image(wanted, osdetect.RPM, "socat 1-1.ctl2 x86_64")
	w.check(1).has(report.ImageName, report.Pass, "fits").has(report.Packages, report.Fail, "")
}
