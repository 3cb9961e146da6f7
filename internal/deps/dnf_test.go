package deps_test

var dnfScenes = []scene{
	{name: "a newer installed package is left alone", node: "curl 2-1", image: "curl 1-1", wanted: "curl base", want: "installable"},
	{name: "an older one is upgraded", node: "curl 1-1", image: "curl 2-1\ncurl 3-1", wanted: "curl", want: "installable\nupgrade curl 3-1 from 1-1"},
	{name: "an epoch outranks the version", node: "curl 9-1", image: "curl 1:1-1", wanted: "curl", want: "installable\nupgrade curl 1:1-1 from 9-1"},
	{name: "a name that is only provided", image: "conntrack-tools 1-1; provides conntrack = 1-1", wanted: "conntrack", want: "installable\ninstall conntrack-tools 1-1"},
	{name: "drift is harmless to a soname", node: "lib 2-1; provides lib.so.1", image: "lib 1-1; provides lib.so.1\napp 1-1; needs lib.so.1", wanted: "app", want: "installable\ninstall app 1-1"},
	{name: "a version without a release means any release", node: "lib 2-7", image: "app 1-1; needs lib = 2, lib <= 2, lib > 2~rc, lib < 2^git", wanted: "app", want: "installable\ninstall app 1-1"},
	{
		name: "a pin downgrades silently", node: "lib 1-2", image: "lib 1-1\nlib-python 1-1; needs lib = 1-1\napp 1-1; needs lib-python", wanted: "app",
		want: `destructive silently
			install app 1-1
			install lib-python 1-1
			downgrade lib 1-1 from 1-2
			bring lib-python 1-2
			app needs lib-python 1-1, which needs lib = 1-1; this node has 1-2`,
	},
	{
		name: "a sibling pins the library", node: "lib 1-2\nlib-tools 1-2; needs lib = 1-2", image: "lib 1-1\nlib-python 1-1; needs lib = 1-1", wanted: "lib-python",
		want: `destructive
			install lib-python 1-1
			downgrade lib 1-1 from 1-2
			remove lib-tools 1-2
			bring lib-python 1-2
			lib-python 1-1 needs lib = 1-1; this node has 1-2`,
	},
	{
		name: "an upgrade strands a sibling", node: "lib 1-1\nlib-tools 1-1; needs lib = 1-1", image: "lib 1-2\napp 1-1; needs lib >= 1-2", wanted: "app",
		want: `destructive
			install app 1-1
			upgrade lib 1-2 from 1-1
			remove lib-tools 1-1
			bring lib-tools 1-2
			app needs lib 1-2, which replaces lib 1-1; this node's lib-tools 1-1 needs lib = 1-1, and the ISO has no lib-tools to match`,
	},
	{
		name: "an upgrade takes its sibling along", node: "lib 1-1\nlib-tools 1-1; needs lib = 1-1", image: "lib 1-2\nlib-tools 1-2; needs lib = 1-2", wanted: "lib",
		want: "installable\nupgrade lib 1-2 from 1-1\nupgrade lib-tools 1-2 from 1-1",
	},
	{
		name: "every independent problem", node: "glibc 1-1; provides libc.so.6()(64bit)", wanted: "app ebtables",
		image: "app 1-1; needs libc.so.6(GLIBC_2)(64bit), libz.so.1()(64bit), libz.so.1(Z_1)(64bit), tool >= 2\ntool 1-1",
		want: `blocked
			bring ebtables
			bring glibc
			bring libz.so.1()(64bit)
			bring tool
			ebtables is neither in the ISO nor on this node
			app 1-1 needs libc.so.6(GLIBC_2)(64bit), for which glibc 1-1 is too old
			app 1-1 needs libz.so.1()(64bit), which is neither in the ISO nor on this node
			app 1-1 needs tool >= 2; the ISO has 1-1`,
	},
	{name: "backtracks to an older dependency", image: "app 1-1; needs lib\nlib 2-1; needs gone\nlib 1-1", wanted: "app", want: "installable\ninstall app 1-1\ninstall lib 1-1"},
	{
		name: "but not to an older wanted package", image: "lib 2-1; needs gone\nlib 1-1", wanted: "lib",
		want: "blocked\nbring gone\nlib 2-1 needs gone, which is neither in the ISO nor on this node",
	},
	{name: "backtracks to another provider", node: "old 1-1", image: "app 1-1; needs mta\naa 1-1; provides mta; conflicts old\nbb 1-1; provides mta", wanted: "app", want: "installable\ninstall app 1-1\ninstall bb 1-1"},
	{name: "a conflict", node: "podman 1-1", image: "docker 1-1; conflicts podman", wanted: "docker", want: "destructive\ninstall docker 1-1\nremove podman 1-1\ndocker 1-1 conflicts with this node's podman 1-1"},
	{name: "a conflict that an upgrade ends", node: "lib 1-1", image: "lib 2-1\napp 1-1; conflicts lib < 2", wanted: "app", want: "installable\ninstall app 1-1\nupgrade lib 2-1 from 1-1"},
	{name: "obsoletes is a replacement", node: "ntp 1-1", image: "chrony 1-1; replaces ntp < 2", wanted: "chrony", want: "installable\ninstall chrony 1-1\nreplace chrony 1-1 from ntp"},
	{name: "a wanted package gives way to its obsoleter", image: "ebtables 1-1\nnft 1-1; replaces ebtables", wanted: "ebtables", want: "installable\ninstall nft 1-1"},
	{name: "an installed obsoleter counts", node: "aa 1-1; conflicts cc\ndd 1-1; replaces aa", image: "cc 1-1", wanted: "cc", want: "installable\ninstall cc 1-1\nreplace dd 1-1 from aa"},
	{name: "what was broken stays broken", node: "agent 1-1; needs gone, (lost if base); conflicts base", image: "app 1-1; needs agent", wanted: "app", want: "installable\ninstall app 1-1"},
	{name: "a file", node: "bash 1-1; files /usr/bin/sh", image: "app 1-1; needs /usr/bin/sh, /usr/bin/awk\ngawk 1-1; files /usr/bin/awk", wanted: "app", want: "installable\ninstall app 1-1\ninstall gawk 1-1"},
	{
		name: "rich dependencies", node: "selinux 1-1", wanted: "app",
		image: "app 1-1; needs (policy if selinux), (gone if absent), (gone or (lib >= 1 with lib < 2))\npolicy 1-1\nlib 1-1\nlib 2-1",
		want:  "installable\ninstall app 1-1\ninstall lib 1-1\ninstall policy 1-1",
	},
	{
		name: "a condition that comes true", node: "agent 1-1; needs (gone if app)", image: "app 1-1", wanted: "app",
		want: `destructive
			install app 1-1
			remove agent 1-1
			bring gone
			app 1-1 means that this node's agent needs (gone if app), which is neither in the ISO nor on this node`,
	},
	{
		name: "kernels stand side by side", node: "kernel 2-1; provides installonlypkg(kernel)", wanted: "kmod",
		image: "kernel 1-1; provides installonlypkg(kernel)\nkmod 1-1; needs kernel = 1-1", want: "installable\ninstall kernel 1-1\ninstall kmod 1-1",
	},
	{
		name: "a package that becomes install-only does not upgrade", node: "devel 1-1", image: "devel 2-1; provides installonlypkg(kernel)", wanted: "devel",
		want: "destructive\ninstall devel 2-1\nremove devel 1-1\ndevel 2-1 cannot be installed together with this node's devel 1-1",
	},
	{
		name: "twins move in step", node: "lib 1-1\nlib 1-1 i686", image: "lib 2-1; provides lib64\nlib 2-1 i686\napp 1-1; needs lib64", wanted: "app",
		want: "installable\ninstall app 1-1\nupgrade lib 2-1 i686 from 1-1\nupgrade lib 2-1 from 1-1",
	},
	{
		name: "a twin is left behind", node: "lib 1-1\nlib 1-1 i686", image: "lib 2-1\napp 1-1; needs lib >= 2", wanted: "app",
		want: `destructive
			install app 1-1
			upgrade lib 2-1 from 1-1
			remove lib 1-1 i686
			bring lib 2-1 i686
			app needs lib 2-1, which must have the same version as the package of that name for i686, this node's lib 1-1`,
	},
	{
		name: "a 32-bit package brings its own libraries", node: "lib 1-1", image: "lib 1-1\nlib 1-1 i686; provides lib.so.1\napp 1-1 i686; needs lib.so.1", wanted: "app",
		want: "installable\ninstall app 1-1 i686\ninstall lib 1-1 i686",
	},
	{
		name: "the parts of a split package come together", node: "old 1-1", image: "aa 1-1; replaces old < 2\nbb 1-1; replaces old < 2; needs gone", wanted: "aa",
		want: "blocked\nbring gone\naa needs bb 1-1, which needs gone, which is neither in the ISO nor on this node",
	},
	{
		name: "dnf would rather downgrade than install", node: "lib 2-1", image: "app 1-1; needs api\nlib 1-1; provides api\ncompat 1-1; provides api", wanted: "app",
		want: "destructive silently\ninstall app 1-1\ndowngrade lib 1-1 from 2-1\ndnf would choose a solution that downgrades lib from 2-1 to 1-1",
	},
	{
		name: "a stranded sibling is named, not the conflict", node: "aa 1-1\nsib 1-1; needs aa = 1-1", image: "aa 2-1\ntop 1-1; conflicts aa < 2", wanted: "top",
		want: `destructive
			install top 1-1
			upgrade aa 2-1 from 1-1
			remove sib 1-1
			bring sib 2-1
			aa 2-1 replaces aa 1-1; this node's sib 1-1 needs aa = 1-1, and the ISO has no sib to match`,
	},
	{
		name: "32-bit packages are not followed", node: "gmp 2-1", image: "gmp 1-1 i686; needs libc.so.6\ntop 1-1; needs gmp = 1-1", wanted: "top",
		want: "blocked\nbring top 2-1\ntop 1-1 needs gmp = 1-1; this node has 2-1",
	},
	{name: "another architecture is no use", image: "socat 1-1 aarch64\nsocat 1-1 src", wanted: "socat", want: "blocked\nbring socat\nsocat is neither in the ISO nor on this node"},
}
