package kubekey

import (
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/facts"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/node/sources"
)

// State returns that of the host's node. It is empty if it is not known.
func (h Host) State() *facts.NodeState {
	if h.Node == nil || h.Node.System.State == nil {
		return &facts.NodeState{}
	}
	return h.Node.System.State
}

// HaveNoCluster reports whether each of the hosts was seen, and none is a working member of a cluster.
func (h Hosts) HaveNoCluster() bool {
	return !slices.ContainsFunc(h, func(host Host) bool {
		return host.Node == nil || host.Node.System.State == nil || host.State().InCluster()
	})
}

// FollowsTimeServer reports whether a host will take its time from one of these servers. It cannot reach a public one.
func (h Host) FollowsTimeServer(servers []string) bool {
	if slices.Contains(servers, h.Name) || slices.Contains(servers, h.InternalAddress) || slices.Contains(servers, h.Address) {
		return false
	}
	return slices.ContainsFunc(servers, func(server string) bool { return !isPublicTimeServer(server) })
}

func isPublicTimeServer(server string) bool {
	domains := []string{"ntp.org", "aliyun.com", "tencent.com", "ntsc.ac.cn", "ubuntu.com", "windows.com", "google.com", "cloudflare.com"}
	return sources.PublicHost(server) || slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix(server, "."+domain) })
}

// StoppedEtcd is an etcd that does not run, and that kk takes for a working member because one of these files exists.
func StoppedEtcd(signs ...string) installer.Leftover {
	harm := words.Sprintf("etcd is not running, so kk will fail.")
	return installer.Leftover{Subject: "etcd", Files: append(slices.Clone(signs), facts.EtcdData), Stops: true, Harm: harm}
}

// OldEtcdData is the data of an etcd that was removed.
func OldEtcdData() installer.Leftover {
	return installer.Leftover{Subject: "etcd", Files: []string{facts.EtcdData}, Harm: words.Sprintf("The new etcd may start with the old cluster's data.")}
}
