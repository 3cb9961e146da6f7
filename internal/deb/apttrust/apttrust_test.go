package apttrust

import (
	"strings"
	"testing"

	"github.com/gapready/gapready/internal/deb/aptconf"
	"github.com/gapready/gapready/internal/repo/pgp"
)

func TestJudge(t *testing.T) {
	one, two := []pgp.ID{1}, []pgp.ID{2}
	for name, c := range map[string]struct {
		policy    Policy
		source    Source
		untrusted string
		listed    bool
	}{
		"its key":                   {source: Source{Signers: one, Keys: one}},
		"another key":               {source: Source{Signers: one, Keys: two}, untrusted: "0000000000000001"},
		"keys that were not read":   {source: Source{Signers: one, OtherKeys: true}},
		"unsigned":                  {source: Source{Unsigned: true}, untrusted: "no signed Release"},
		"unsigned and trusted":      {source: Source{Unsigned: true, Trusted: true}},
		"unsigned and insecure":     {source: Source{Unsigned: true, Insecure: true}, untrusted: "no signed Release", listed: true},
		"unsigned on Ubuntu 16.04":  {policy: PolicyOf(aptconf.Conf{}, "16.04"), source: Source{Unsigned: true}, untrusted: "no signed Release", listed: true},
		"only unauthenticated":      {policy: Policy{Unauthenticated: true}, source: Source{Unsigned: true}, untrusted: "no signed Release"},
		"insecure, unauthenticated": {policy: Policy{Insecure: true, Unauthenticated: true}, source: Source{Unsigned: true}},
	} {
		untrusted, listed := c.policy.Judge(c.source)
		if (untrusted == "") != (c.untrusted == "") || !strings.Contains(untrusted, c.untrusted) || listed != c.listed {
			t.Errorf("%s: got %q and listed %t", name, untrusted, listed)
		}
	}
}
