package arch

import "testing"

func TestEveryNameLeadsToItsOwnArch(t *testing.T) {
	for _, want := range All {
		for _, name := range want.Names() {
			if got, _ := Named(name); got.Go != want.Go {
				t.Errorf("%s is %q, want %s", name, got.Go, want.Go)
			}
		}
	}
	for _, name := range []string{"", "noarch", "all", "src"} {
		if got, found := Named(name); found {
			t.Errorf("%q is %s", name, got.Go)
		}
	}
}
