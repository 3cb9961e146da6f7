package state

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"net"
	"net/netip"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/facts"
)

// listening is the state of a listening socket in /proc/net/tcp.
const listening = "0A"

// interfaces leaves out those that have only link-local addresses, such as a pod's.
func (r *reader) interfaces() (found []facts.Interface) {
	all, err := net.Interfaces()
	if err != nil {
		r.note(err)
	}
	for _, device := range all {
		addresses, _ := device.Addrs() // the interface may be gone
		entry := facts.Interface{Name: device.Name}
		for _, address := range addresses {
			if prefix, err := netip.ParsePrefix(address.String()); err == nil && !prefix.Addr().IsLinkLocalUnicast() {
				entry.Addresses = append(entry.Addresses, prefix)
			}
		}
		if len(entry.Addresses) > 0 {
			found = append(found, entry)
		}
	}
	return found
}

var ufwIsOnPattern = regexp.MustCompile(`(?m)^[ \t]*ENABLED=["']?yes\b`)

func (r *reader) firewall() string {
	switch {
	case r.processOf(facts.Firewalld) != "":
		return facts.Firewalld
	case ufwIsOnPattern.MatchString(r.files.Text("/etc/ufw/ufw.conf")):
		return facts.UFW
	}
	return ""
}

// routes leaves out routes to one address, and those on the loopback interface, where IPv6 lists what is unreachable.
func (r *reader) routes() (routes []facts.Route) {
	add := func(to netip.Prefix, device string) {
		if to.IsValid() && !to.IsSingleIP() && device != "lo" && !to.Addr().IsLinkLocalUnicast() && !to.Addr().IsMulticast() {
			routes = append(routes, facts.Route{To: to, Interface: device})
		}
	}
	for line := range strings.Lines(r.files.Text("/proc/net/route")) {
		if fields := strings.Fields(line); len(fields) > 7 {
			mask, _ := strconv.ParseUint(fields[7], 16, 32)
			add(netip.PrefixFrom(kernelAddress(fields[1]), bits.OnesCount64(mask)), fields[0])
		}
	}
	for line := range strings.Lines(r.files.Text("/proc/net/ipv6_route")) {
		if fields := strings.Fields(line); len(fields) > 9 {
			raw, _ := hex.DecodeString(fields[0])
			address, _ := netip.AddrFromSlice(raw)
			length, _ := strconv.ParseUint(fields[1], 16, 8)
			add(netip.PrefixFrom(address, int(length)), fields[9])
		}
	}
	return routes
}

// kernelAddress reads an address that is written as 32-bit words in hex. It is invalid for any other text.
func kernelAddress(text string) netip.Addr {
	raw, err := hex.DecodeString(text)
	if err != nil || len(raw)%4 != 0 {
		return netip.Addr{}
	}
	for word := range slices.Chunk(raw, 4) {
		binary.NativeEndian.PutUint32(word, binary.BigEndian.Uint32(word))
	}
	address, _ := netip.AddrFromSlice(raw)
	return address.Unmap()
}

func (r *reader) listeners() (listeners []facts.Listener) {
	sockets := map[string]facts.Listener{}
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		text, err := os.ReadFile(r.here(table)) // a busy node's table is larger than any config
		r.files.OK(table, err)
		for line := range strings.Lines(string(text)) {
			fields := strings.Fields(line)
			if len(fields) < 10 || fields[3] != listening {
				continue
			}
			address, port, _ := strings.Cut(fields[1], ":")
			number, _ := strconv.ParseUint(port, 16, 16)
			sockets["socket:["+fields[9]+"]"] = facts.Listener{At: netip.AddrPortFrom(kernelAddress(address), uint16(number))}
		}
	}
	r.nameOwners(sockets)
	for _, listener := range sockets {
		listeners = lists.AppendNew(listeners, listener)
	}
	slices.SortFunc(listeners, func(a, b facts.Listener) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Program, b.Program)) })
	return listeners
}

// nameOwners sets the program of each socket. Without root, only the user's own processes can be seen.
func (r *reader) nameOwners(sockets map[string]facts.Listener) {
	unnamed := len(sockets)
	for folder, program := range r.processes {
		if unnamed == 0 {
			return
		}
		open := r.here(folder + "/fd")
		entries, _ := os.ReadDir(open)
		for _, entry := range entries {
			target, _ := os.Readlink(path.Join(open, entry.Name()))
			if socket, found := sockets[target]; found && socket.Program == "" {
				sockets[target] = facts.Listener{At: socket.At, Program: program}
				unnamed--
			}
		}
	}
}

// nameServers reads the bytes as they are, like the kubelet, to which a file in UTF-16 has no name server.
func (r *reader) nameServers(file string) (servers []string) {
	text, _ := r.files.Bytes(file)
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == "nameserver" {
			servers = append(servers, fields[1])
		}
	}
	return servers
}

// proxyIn reads lines of NAME=VALUE. A later line wins, and so does a name in capitals, as in Go programs.
func proxyIn(environment []string) *facts.Proxy {
	values := map[string]string{}
	for _, line := range environment {
		name, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		values[name] = strings.Trim(value, `"'`)
	}
	if cmp.Or(values["HTTPS_PROXY"], values["https_proxy"], values["HTTP_PROXY"], values["http_proxy"]) == "" {
		return nil
	}
	return &facts.Proxy{NoProxy: cmp.Or(values["NO_PROXY"], values["no_proxy"])}
}
