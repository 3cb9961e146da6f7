package manifests_test

import (
	"strings"
	"testing"

	"github.com/gapready/gapready/manifests"
)

func TestConditions(t *testing.T) {
	settings := manifests.Settings{"version": "v1.10.2", "plugin": "calico", "off": "No"}
	for condition, want := range map[string]bool{
		"version >= v1.9": true, "version < v1.10.2": false, "absent < v1": false, "absent >= 0": false,
		"plugin = flannel|calico": true, "plugin != flannel|calico": false, "plugin is set": true, "absent is unset": true,
		"plugin is true": true, "off is true": false, "off is set": true, "off is false": true, "absent is false": true,
	} {
		if got := (manifests.Conditions{condition}).Hold(settings); got != want {
			t.Errorf("%s: got %v", condition, got)
		}
	}
}

func TestDefaultVersionsOfKubeKey3(t *testing.T) {
	install := builtin("kubekey-3").Install
	for release, want := range map[string]string{
		"v3.0.7":  "v3.4.13 v3.9.0 v0.9.1 v1.24.0 1.6.4 v1.1.1 20.10.8 v3.23.2",
		"v3.0.10": "v3.4.13 v3.9.0 v1.2.0 v1.24.0 1.6.4 v1.1.1 20.10.8 v3.23.2",
		"v3.0.11": "v3.4.13 v3.9.0 v1.2.0 v1.24.0 1.6.4 v1.1.1 24.0.6 v3.26.1",
		"v3.1.0":  "v3.5.13 v3.14.3 v1.2.0 v1.29.0 1.7.13 v1.1.12 24.0.9 v3.27.2",
		"v3.1.5":  "v3.5.13 v3.14.3 v1.2.0 v1.29.0 1.7.13 v1.1.12 24.0.9 v3.27.3",
		"v3.1.10": "v3.5.13 v3.14.3 v1.2.0 v1.29.0 1.7.13 v1.1.12 24.0.9 v3.27.4",
		"v3.1.11": "v3.5.13 v3.18.5 v1.2.0 v1.29.0 1.7.13 v1.1.12 24.0.9 v3.27.4",
		"v3.1.12": "v3.5.24 v3.18.5 v1.2.0 v1.29.0 1.7.13 v1.1.12 24.0.9 v3.27.4",
	} {
		settings := install.WithDefaults(manifests.Settings{"release": release})
		if got, _ := settings.Expand("{kk.etcd} {kk.helm} {kk.cni} {kk.crictl} {kk.containerd} {kk.runc} {kk.docker} {kk.calico}"); got != want {
			t.Errorf("%s: got %s", release, got)
		}
	}
}

func TestEveryReleaseHasAVersionForEachBinary(t *testing.T) {
	for _, manifest := range manifests.Builtin() {
		for _, release := range manifest.Install.Releases {
			settings := manifest.Install.WithDefaults(manifests.Settings{"release": release.Name})
			for _, binary := range manifest.Install.Binaries {
				if _, unset := settings.Expand(binary.Version); binary.When.Hold(settings) && len(unset) > 0 {
					t.Errorf("%s has no %s", release.Name, strings.Join(unset, ", "))
				}
			}
		}
	}
}
