package cluster

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/report"
)

// health is how a backend that the API server calls is doing.
type health int

const (
	// unread comes first, so that a health that was never set neither passes nor allows a removal.
	unread health = iota
	serving
	// external is outside the cluster, and never probed.
	external
	starting
	// broken is installed, but crashing, stuck or scaled to zero.
	broken
	// leftover has no Service, or no pod or workload behind it.
	leftover
)

// crashRestarts is the count from which a container that is not ready counts as crashing, also between two back-offs.
const crashRestarts = 3

// diagnosis is the health of a backend, in words.
type diagnosis struct {
	health health
	// clause completes "The webhook calls ...".
	clause   string
	evidence []string
	// inspect is a command that shows more.
	inspect string
}

// status is for a caller that stops when the backend does not answer.
func (d diagnosis) status() report.Status {
	switch d.health {
	case serving:
		return report.Pass
	case external:
		return report.Skip
	case starting:
		return report.Warn
	case broken, leftover:
		return report.Fail
	}
	return report.Unknown
}

func (j judge) diagnose(client clientConfig) diagnosis {
	if client.Service == nil {
		return diagnosis{health: external, clause: origin(client.URL) + ", which is not probed"}
	}
	name, port := client.Service.serviceName, cmp.Or(client.Service.Port, 443)
	seen, observed := j.backends[name]
	var found diagnosis
	switch {
	case !observed:
		found.clause = "was not read"
	case seen.service == nil && seen.err == nil:
		found = diagnosis{health: leftover, clause: "does not exist"}
	case seen.service != nil && seen.service.ExternalName != "":
		found = diagnosis{health: external, clause: "stands for " + seen.service.ExternalName + " and is not probed"}
	case seen.ready > 0 && !seen.service.offers(port):
		found = diagnosis{health: broken, clause: fmt.Sprintf("has no port %d", port), inspect: j.describe(name)}
	case seen.ready > 0:
		found = diagnosis{health: serving, clause: "has " + words.Count(seen.ready, "ready endpoint")}
	case seen.err != nil:
		found = diagnosis{clause: "could not be checked: " + seen.err.Error(), inspect: j.unread("", "", "it", seen.err).Next}
	default:
		found = j.diagnoseIdle(name, seen)
	}
	found.clause = "Service " + name.String() + ", which " + found.clause
	return found
}

func (j judge) describe(name serviceName) string {
	return j.kubectl(inNamespace(name.Namespace, "describe", "service", name.Name)...)
}

func (s *serviceSpec) offers(port int) bool {
	for _, offered := range s.Ports {
		if offered.Port == port {
			return true
		}
	}
	return false
}

// origin leaves out the path of a URL, which some hosted webhooks use as their key.
func origin(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return "a URL"
	}
	return parsed.Scheme + "://" + parsed.Host
}

// member is a pod or workload behind a Service that has no ready endpoint.
type member struct {
	kind, name, state string
	starting          bool
}

func (m member) String() string { return m.kind + " " + m.name + " " + m.state }

// diagnoseIdle is for a Service that has no ready endpoint. It is a leftover only when nothing at all stands behind it.
func (j judge) diagnoseIdle(name serviceName, seen backend) diagnosis {
	members := j.members(seen)
	if len(members) == 0 && seen.unready == 0 {
		return diagnosis{health: leftover, clause: "has no endpoint, pod or workload behind it"}
	}
	if len(members) == 0 {
		return diagnosis{health: starting, clause: "has " + words.Count(seen.unready, "endpoint") + ", not ready yet", inspect: j.describe(name)}
	}
	found := diagnosis{health: broken, clause: "has no ready endpoint: "}
	telling := members[0]
	if i := slices.IndexFunc(members, func(m member) bool { return m.starting }); i >= 0 {
		found.health, found.clause, telling = starting, "has no ready endpoint yet: ", members[i]
	}
	found.clause += telling.String()
	found.inspect = j.kubectl(inNamespace(name.Namespace, "describe", strings.ToLower(telling.kind), telling.name)...)
	for _, other := range members[:min(len(members), mostNames)] {
		if other != telling {
			found.evidence = append(found.evidence, other.String())
		}
	}
	return found
}

// members are the live pods, or without any the workloads that should make some.
func (j judge) members(seen backend) []member {
	var members []member
	for _, p := range seen.pods {
		if p.Status.Phase != "Succeeded" && p.Status.Phase != "Failed" {
			state, isStarting := j.podState(p)
			members = append(members, member{"Pod", p.Metadata.Name, state, isStarting})
		}
	}
	if len(members) > 0 {
		return members
	}
	for _, w := range seen.workloads {
		found := member{w.kind, w.Metadata.Name, "has no pod yet", true}
		if w.Spec.Replicas != nil && *w.Spec.Replicas == 0 {
			found.state, found.starting = "is scaled to zero", false
		} else if j.overdue(w.Metadata.Created) {
			found.state, found.starting = "has no pod", false
		}
		members = append(members, found)
	}
	return members
}

func (j judge) podState(p pod) (state string, isStarting bool) {
	if !p.Metadata.Deleted.IsZero() {
		return "is being deleted", false
	}
	for _, container := range slices.Concat(p.Status.InitContainers, p.Status.Containers) {
		if reason := container.State.Waiting.Reason; reason != "" && reason != "ContainerCreating" && reason != "PodInitializing" {
			return "is in " + reason, false
		}
		if !container.Ready && container.Restarts >= crashRestarts {
			return "is not ready after " + words.Count(container.Restarts, "restart"), false
		}
	}
	ready := findCondition(p.Status.Conditions, "Ready")
	since := cmp.Or(ready.Changed, p.Metadata.Created)
	switch {
	case !j.overdue(since):
		return "is starting", true
	case ready.Status == "True":
		return "is ready, but is not among the endpoints", false
	}
	return "has not been ready since " + stamp(since), false
}
