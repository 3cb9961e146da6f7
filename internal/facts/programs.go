package facts

import (
	"maps"
	"slices"

	"github.com/gapready/gapready/osdetect"
)

// programPackages has the packages with each program that an installer may demand. The first is the one to ask for.
var programPackages = map[string]struct{ rpm, deb []string }{
	"cp":       {[]string{"coreutils", "coreutils-single"}, []string{"coreutils"}},
	"ip":       {[]string{"iproute"}, []string{"iproute2"}},
	"iptables": {[]string{"iptables", "iptables-nft", "iptables-legacy"}, []string{"iptables"}},
	"losetup":  {[]string{"util-linux", "util-linux-core"}, []string{"mount"}},
	"mount":    {[]string{"util-linux", "util-linux-core"}, []string{"mount"}},
	"nc":       {[]string{"nmap-ncat", "nmap", "netcat"}, []string{"netcat-openbsd", "netcat-traditional", "ncat"}},
	"nsenter":  {[]string{"util-linux", "util-linux-core"}, []string{"util-linux"}},
	"ping":     {[]string{"iputils"}, []string{"iputils-ping"}},
	"sudo":     {[]string{"sudo"}, []string{"sudo"}},
	"tar":      {[]string{"tar"}, []string{"tar"}},
}

// Programs returns the programs that are looked for on every node.
func Programs() []string { return slices.Sorted(maps.Keys(programPackages)) }

// PackagesWith returns the packages that have one of the Programs. The first is the one to ask for.
func PackagesWith(program string, family osdetect.Family) []string {
	if family == osdetect.RPM {
		return programPackages[program].rpm
	}
	return programPackages[program].deb
}
