package gather

import (
	"path"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
)

// whyNoISO9660 returns why the kernel cannot mount an ISO, if it cannot. /proc/filesystems alone does not tell, since it omits a
// module that is not loaded yet.
func whyNoISO9660(n nodeFiles) (facts.KernelLack, string) {
	filesystems := strings.Fields(n.text("/proc/filesystems"))
	if len(filesystems) > 0 && !slices.Contains(filesystems, "iso9660") {
		if lack, why := whyNoModule(n); lack != "" {
			return lack, why
		}
	}
	for _, device := range []string{"/dev/loop-control", "/dev/loop0"} {
		if _, err := n.root.Stat(device); !isAbsent(err) {
			return "", ""
		}
	}
	why := words.Sprintf("there are no loop devices in /dev")
	if strings.Contains(n.text(moduleList(n)), "/loop.ko") && !loadingDisabled(n) {
		return facts.LoopNotLoaded, why
	}
	return facts.NoLoopDevices, why
}

// whyNoModule says what keeps the kernel from loading isofs, if anything does.
func whyNoModule(n nodeFiles) (facts.KernelLack, string) {
	list := moduleList(n)
	info, err := n.root.Stat(list)
	switch {
	case isAbsent(err):
		return facts.NoModule, words.Sprintf("it has no iso9660 filesystem, and /lib/modules has no modules for the running kernel %s", kernelRelease(n))
	case err == nil && info.Size() > 0 && !strings.Contains(n.text(list), "/isofs.ko"):
		return facts.NoModule, words.Sprintf("it has no iso9660 filesystem, and no isofs module to load")
	case loadingDisabled(n):
		return facts.LoadingDisabled, words.Sprintf("the isofs module is not loaded, and kernel.modules_disabled forbids loading it")
	}
	if file := whereBarred(n); file != "" {
		return facts.ModuleBarred, words.Sprintf("the isofs module is not loaded, and %s blocks it", file)
	}
	return "", ""
}

func kernelRelease(n nodeFiles) string {
	return strings.TrimSpace(n.text("/proc/sys/kernel/osrelease"))
}

func moduleList(n nodeFiles) string {
	return path.Join("/lib/modules", kernelRelease(n), "modules.dep")
}

func loadingDisabled(n nodeFiles) bool {
	return strings.TrimSpace(n.text("/proc/sys/kernel/modules_disabled")) == "1"
}

// whereBarred finds the line with which hardening guides keep a filesystem from loading.
func whereBarred(n nodeFiles) string {
	for _, name := range slices.Concat(n.list("/etc/modprobe.d"), n.list("/run/modprobe.d"), n.list("/lib/modprobe.d")) {
		if path.Ext(name) == ".conf" && slices.ContainsFunc(strings.Split(n.text(name), "\n"), barsISOFS) {
			return name
		}
	}
	return ""
}

func barsISOFS(line string) bool {
	fields := strings.Fields(line)
	if len(fields) < 2 || fields[1] != "isofs" {
		return false
	}
	if fields[0] == "install" {
		return !strings.Contains(line, "modprobe")
	}
	return fields[0] == "blacklist"
}
