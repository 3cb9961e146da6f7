package components

import (
	"testing"

	"github.com/gapready/gapready/internal/installer"
)

func TestCertNames(t *testing.T) {
	for _, c := range []struct {
		name, value string
		refused     bool
	}{
		{"host name", "api.example.com", false},
		{"wildcard", "*.example.com", false},
		{"IPv6 address", "fd00::1", false},
		{"URL", "https://api.example.com", true},
		{"address with a port", "10.0.0.1:6443", true},
		{"capitals", "API.example.com", true},
	} {
		var plan installer.Plan
		if CheckCertNames(&plan, "key", []string{c.value}); (len(plan.Findings) > 0) != c.refused {
			t.Errorf("%s: got %v", c.name, plan.Findings)
		}
	}
}
