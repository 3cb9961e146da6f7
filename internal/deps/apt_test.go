package deps_test

import "github.com/gapready/gapready/internal/deps"

func pinLib(version string, priority int) []deps.Pin {
	return []deps.Pin{{Packages: []string{"li*"}, Version: version, Priority: priority}}
}

var aptScenes = []scene{
	{
		name: "a recommendation removes silently", weak: true, node: "lib 1-1\nmine 1-1; needs lib (= 1-1)", wanted: "app",
		image: "app 1-1; recommends gone, helper\nhelper 1-1; needs lib (>= 2)\nlib 2-1",
		want: `destructive silently
			install app 1-1
			install helper 1-1
			upgrade lib 2-1 from 1-1
			remove mine 1-1
			apt would remove mine to install lib, although another choice of packages would remove nothing`,
	},
	{
		name: "but not one that the node went without", weak: true, node: "app 1-1; recommends helper\nmine 1-1", wanted: "app",
		image: "app 2-1; recommends helper\nhelper 1-1; conflicts mine", want: "installable\nupgrade app 2-1 from 1-1",
	},
	{name: "a newer installed package is left alone", node: "curl 2-1", image: "curl 1-1", wanted: "curl base", want: "installable"},
	{
		name: "chrony replaces systemd-timesyncd", wanted: "chrony",
		node: `systemd 245-1; needs systemd-timesyncd | time-daemon
			systemd-timesyncd 245-1; provides time-daemon; conflicts time-daemon; replaces time-daemon`,
		image: "chrony 3.5-1; provides time-daemon; conflicts ntp, time-daemon; replaces time-daemon",
		want:  "installable\ninstall chrony 3.5-1\nreplace chrony 3.5-1 from systemd-timesyncd",
	},
	{
		name: "a pin on an older library stops apt", node: "lib 1-2", image: "lib 1-1\nlib-dev 1-1; needs lib (= 1-1)", wanted: "lib-dev",
		want: "destructive\ninstall lib-dev 1-1\ndowngrade lib 1-1 from 1-2\nbring lib-dev 1-2\nlib-dev 1-1 needs lib = 1-1; this node has 1-2",
	},
	{
		name: "the reverse removes silently", node: "lib 1-1\nlib-dev 1-1; needs lib (= 1-1)", image: "lib 1-2", wanted: "lib",
		want: `destructive silently
			upgrade lib 1-2 from 1-1
			remove lib-dev 1-1
			bring lib-dev 1-2
			lib 1-2 replaces lib 1-1; this node's lib-dev 1-1 needs lib = 1-1, and the ISO has no lib-dev to match`,
	},
	{
		name: "the first alternative is taken whatever it removes", node: "old 1-1", image: "app 1-1; needs aa | bb\naa 1-1; conflicts old\nbb 1-1", wanted: "app",
		want: `destructive silently
			install aa 1-1
			install app 1-1
			remove old 1-1
			apt would remove old to install aa, although another choice of packages would remove nothing`,
	},
	{name: "an alternative that cannot be had is passed over", image: "app 1-1; needs gone | aa | bb\naa 1-1; needs gone\nbb 1-1", wanted: "app", want: "installable\ninstall app 1-1\ninstall bb 1-1"},
	{name: "an upgrade is preferred to a new package", node: "bb 1-1", image: "app 1-1; needs aa | bb (>= 2)\naa 1-1\nbb 2-1", wanted: "app", want: "installable\ninstall app 1-1\nupgrade bb 2-1 from 1-1"},
	{
		name: "only the newest is a candidate", image: "app 1-1; needs lib (<< 2)\nlib 1-1\nlib 2-1", wanted: "app",
		want: "blocked\napp 1-1 needs lib < 2; the ISO's lib 1-1 is skipped, since apt installs only the newest version (2-1)",
	},
	{name: "the obsolete signs include the version", node: "lib 2-1", image: "app 1-1; needs lib (< 2-1), lib (> 2-1)", wanted: "app", want: "installable\ninstall app 1-1"},
	{name: "a virtual package with one provider", image: "mawk 1-1; provides awk", wanted: "awk", want: "installable\ninstall mawk 1-1"},
	{name: "or with two", image: "mawk 1-1; provides awk\ngawk 1-1; provides awk", wanted: "awk", want: "blocked\nawk is a virtual package, and apt will not choose among gawk and mawk"},
	{
		name: "of equal providers the last mentioned is taken", image: "app 1-1; needs awk\ngawk 1-1; provides awk; conflicts base\nmawk 1-1; provides awk", wanted: "app",
		want: "installable\ninstall app 1-1\ninstall mawk 1-1",
	},
	{
		name: "a provide without a version meets no range", image: "app 1-1; needs awk (>= 1)\nmawk 2-1; provides awk", wanted: "app",
		want: "blocked\nbring awk\napp 1-1 needs awk >= 1, which is neither in the ISO nor on this node",
	},
	{name: "any needs Multi-Arch allowed", node: "python3 1-1; multiarch allowed", image: "app 1-1 all; needs python3:any", wanted: "app", want: "installable\ninstall app 1-1 all"},
	{name: "an installed package that objects is upgraded", node: "tool 1-1; breaks app", image: "app 1-1\ntool 2-1", wanted: "app", want: "installable\ninstall app 1-1\nupgrade tool 2-1 from 1-1"},
	{
		name: "apt does not try a last alternative in time", node: "lib 1-1; provides api\ntool 1-1; needs api | compat", image: "lib 2-1\ncompat 1-1", wanted: "lib",
		want: `destructive silently
			upgrade lib 2-1 from 1-1
			remove tool 1-1
			apt would remove tool, although another choice of packages would remove nothing`,
	},
	{name: "a pin chooses the version", image: "lib 1-1\nlib 2-1", wanted: "lib", pins: pinLib("1*", 600), want: "installable\ninstall lib 1-1"},
	{name: "a pin forbids", image: "lib 1-1", wanted: "lib", pins: pinLib("*", -1), want: "blocked\nlib is wanted; the ISO's lib 1-1 is ruled out by the node's apt preferences"},
	{
		name: "a pin keeps back", node: "lib 1-1", image: "lib 2-1\napp 1-1; needs lib (>= 2)", wanted: "app", pins: pinLib("1-1", 1001),
		want: "blocked\napp 1-1 needs lib >= 2; this node has 1-1; the ISO's lib 2-1 is ruled out by the node's apt preferences",
	},
	{
		name: "a pin downgrades", node: "lib 2-1", image: "lib 1-1", wanted: "lib", pins: pinLib("1-1", 1001),
		want: "destructive\ndowngrade lib 1-1 from 2-1\nthe node's apt preferences ask for lib 1-1, a downgrade from 2-1",
	},
	{name: "a lesser pin does not", node: "lib 2-1", image: "lib 1-1\nlib 3-1", wanted: "lib", pins: pinLib("1-1", 990), want: "installable\nupgrade lib 3-1 from 2-1"},
	{
		name: "apt loses track of a sibling that it cannot upgrade", wanted: "aa",
		node:  "aa 1-1\ncc 1-1; needs api\ndd 1-1; provides api",
		image: "aa 2-1; source src\ncc 2-1; source src; needs gone; provides new\ndd 2-1; source src; needs new",
		want:  "unknown apt picks packages that break a dependency, and gapready cannot predict how apt resolves that: dd 2-1 needs new",
	},
	{
		name: "a replacement holds when the ISO has a newer victim", node: "timesyncd 1-1; provides time; conflicts time", wanted: "chrony",
		image: "timesyncd 2-1; provides time; conflicts time\nchrony 1-1; provides time; conflicts time; replaces time",
		want:  "installable\ninstall chrony 1-1\nreplace chrony 1-1 from timesyncd",
	},
	{
		name: "names are taken in the order given", node: "old 1-1", image: "aa 1-1; needs safe\nbb 1-1; needs rough | safe\nrough 1-1; conflicts old\nsafe 1-1", wanted: "bb aa",
		want: `destructive silently
			install aa 1-1
			install bb 1-1
			install rough 1-1
			install safe 1-1
			remove old 1-1
			apt would remove old to install rough, although another choice of packages would remove nothing`,
	},
	{
		name: "what pins the missing package must come too", node: "lib 1-2", wanted: "static", image: "devel 1-1; needs lib (= 1-1)\nstatic 1-1; needs devel (= 1-1)",
		want: "blocked\nbring devel 1-2\nbring static 1-2\nstatic needs devel 1-1, which needs lib = 1-1; this node has 1-2",
	},
	{name: "breaks upgrades", node: "tool 1-1", image: "app 1-1; breaks tool (<< 2)\ntool 2-1", wanted: "app", want: "installable\ninstall app 1-1\nupgrade tool 2-1 from 1-1"},
	{
		name: "breaks with replaces is no replacement", node: "tool 1-1", image: "app 1-1; breaks tool (<< 2); replaces tool (<< 2)", wanted: "app",
		want: "destructive silently\ninstall app 1-1\nremove tool 1-1\nbring tool\napp 1-1 conflicts with this node's tool 1-1 (app rules out tool < 2)",
	},
	{name: "a hold stops an upgrade", node: "lib 1-1; held", image: "lib 2-1\napp 1-1; needs lib (>= 2)", wanted: "app", want: "blocked\napp needs lib 2-1, which would replace this node's lib 1-1, which is on hold"},
	{name: "also of a wanted package", node: "lib 1-1; held", image: "lib 2-1", wanted: "lib", want: "blocked\nlib 2-1 would replace this node's lib 1-1, which is on hold"},
	{name: "an essential package stays", node: "bash 1-1; essential", image: "app 1-1; conflicts bash", wanted: "app", want: "blocked\napp 1-1 conflicts with this node's bash 1-1"},
	{
		name: "a broken node stops apt, and is not blamed on the ISO", node: "agent 1-1; needs gone", image: "app 1-1", wanted: "app",
		want: "blocked\napt installs nothing until this node's broken packages are fixed: its agent 1-1 needs gone",
	},
	{name: "siblings are upgraded together", node: "lib 1-1; source src\ndoc 1-1; source src", image: "lib 2-1; source src\ndoc 2-1; source src", wanted: "lib", want: "installable\nupgrade doc 2-1 from 1-1\nupgrade lib 2-1 from 1-1"},
	{
		name: "twins move in step", node: "lib 1-1; multiarch same\nlib 1-1 i386; multiarch same", image: "lib 2-1; multiarch same\nlib 2-1 i386; multiarch same", wanted: "lib",
		want: "installable\nupgrade lib 2-1 from 1-1\nupgrade lib 2-1 i386 from 1-1",
	},
	{
		name: "a twin is left behind", node: "lib 1-1; multiarch same\nlib 1-1 i386; multiarch same", image: "lib 2-1; multiarch same", wanted: "lib",
		want: `destructive silently
			upgrade lib 2-1 from 1-1
			remove lib 1-1 i386
			bring lib 2-1 i386
			lib 2-1 must have the same version as the package of that name for i386, this node's lib 1-1`,
	},
}
