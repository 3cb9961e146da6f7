package randomsite

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	_ "github.com/gapready/gapready/internal/dev/offline" // keeps the tests off the network
)

func TestTenSeedsUseEveryValue(t *testing.T) {
	for installer, settings := range choices {
		for _, setting := range Settings {
			unused := strings.Fields(settings[setting])
			for seed := 1; seed <= 10; seed++ {
				unused = slices.DeleteFunc(unused, func(value string) bool { return value == Site{installer, seed}.Value(setting) })
			}
			if len(unused) > 0 {
				t.Errorf("%s never has the %s %v", installer, setting, unused)
			}
		}
	}
}

// A failure is reported by its seed alone, so the site of a seed must not drift.
func TestASeedKeepsItsSite(t *testing.T) {
	site := Site{"kk3", 7}
	const want = "version=1.32.8 runtime=containerd plugin=hybridnet balancer=none registry=prefix storage=local loss=60 unit=file"
	if site.String() != want {
		t.Errorf("got %s", site)
	}
	lost := 0
	for part := range 1000 {
		if site.Lost(strconv.Itoa(part)) {
			lost++
		}
	}
	if lost < 550 || lost > 650 {
		t.Errorf("%d of 1000 parts are lost, want about 600", lost)
	}
}

func TestNewRefusesWhatHasNoSite(t *testing.T) {
	for installer, seed := range map[string]int{"kk2": 1, "kk3": 0} {
		if _, err := New(installer, seed); err == nil {
			t.Errorf("%s has a site %d", installer, seed)
		}
	}
}
