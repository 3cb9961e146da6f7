package manifests_test

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gapready/gapready/internal/dev/rig"
	"github.com/gapready/gapready/manifests"
)

func TestSchema1IsReadWhole(t *testing.T) {
	data, err := os.ReadFile(rig.Source("testdata", "schema1", "manifest.yaml"))
	rig.Must(t, err)
	got, err := manifests.Parse("manifest.yaml", data)
	rig.Must(t, err)
	type list = []string
	want := &manifests.Manifest{
		Schema: 1, Name: "stored", Title: "The stored installer", Sources: "replaced",
		Recognise: manifests.Recognise{Program: "setup", Modules: list{"example.com/setup"}, AnyOf: []list{{"media", "setup.yml"}}},
		Images: manifests.Images{
			Folder: "media", FolderHolds: list{"*.iso"}, Companions: list{"tools.iso"}, Flat: true, OneForAll: true,
			Rules: []manifests.Rule{{
				When: manifests.Match{
					ID: list{"rocky"}, IDLike: list{"rhel centos fedora"}, Family: list{"rpm"},
					Version: list{"9.10"}, VersionHas: list{"Onyx"}, Arch: list{"x86_64"},
				},
				Path: "{id}/{id_lower}-{version_id}-{release}-{series}-{major}-{minor}-{arch}-{machine}.iso",
			}},
		},
		Artifact: manifests.Artifact{Into: "work", Holds: list{"media"}, Leaves: list{"done"}, Command: list{"./setup", "unpack"}},
		Packages: manifests.Packages{
			Required:      manifests.Names{All: list{"socat"}, RPM: list{"nss"}, Deb: list{"gnupg"}},
			Optional:      manifests.Names{All: list{"jq"}, RPM: list{"nfs-utils"}, Deb: list{"nfs-common"}},
			SkipInstalled: true, OnlyOn: []manifests.Match{{ID: list{"rocky"}}},
		},
		Leftovers: manifests.Leftovers{
			Mounts: list{"/opt/setup"}, Files: list{"/etc/yum.repos.d/setup.repo"}, Ports: list{"5080"}, Processes: list{"setup"},
			Backups: []manifests.Backup{{Of: "/etc/yum.repos.d", Pattern: "/etc/yum.repos.d.setup-*"}},
		},
		Python: manifests.Python{
			Ansible: "used", Installs: "2.7", Major: 2, Requirements: "requirements.txt", Roles: "roles",
			Modules: []manifests.Module{{Name: "netaddr", Version: "0.7.19", Bundled: true}},
		},
		Basis: []manifests.Basis{{Fact: "All of it", From: "inferred", Where: "nowhere"}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
