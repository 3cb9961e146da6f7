package manifests

// Install says what an installer takes from its config, its work folder and a node, besides packages.
// Its rows apply where their conditions hold, and their texts may have {KEY} for the value of a setting.
type Install struct {
	// Format names the reader of the config and the work folder. Empty means that none of this is judged.
	Format string `yaml:"format" check:"format"`
	// Releases are those for which the rows are known to be right.
	Releases []Release `yaml:"releases"`
	// Defaults give a setting its value where the config does not. A later row wins.
	Defaults        []Default        `yaml:"defaults"`
	Cautions        []Caution        `yaml:"cautions"`
	Binaries        []Binary         `yaml:"binaries"`
	ContainerImages []ContainerImage `yaml:"container_images"`
	// Export says where the arches and the container images go in the file from which an artifact is made.
	Export        ExportKeys    `yaml:"export"`
	Prerequisites Prerequisites `yaml:"prerequisites"`
	// RolePackages are installed on the hosts of a role, besides Packages.
	RolePackages []RolePackages `yaml:"role_packages"`
	// Commands make up the command line that installs.
	Commands []Command `yaml:"commands"`
}

// Release is a published build of the installer.
type Release struct {
	Name   string `yaml:"name" required:"true" check:"name"`
	Commit string `yaml:"commit" required:"true" check:"name"`
}

// Default sets settings, each as KEY=VALUE.
type Default struct {
	When Conditions `yaml:"when" check:"condition"`
	Set  []string   `yaml:"set" required:"true" check:"assignment"`
}

// Caution is a combination of settings that matters.
type Caution struct {
	When   Conditions `yaml:"when" required:"true" check:"condition"`
	Effect Effect     `yaml:"effect" required:"true" check:"effect"`
}

// Effect is what follows from a Caution's settings.
type Effect string

// The effects.
const (
	// Refused settings stop the installer.
	Refused Effect = "refused"
	// Online settings make it download, unless its command line overrides them.
	Online Effect = "online"
	// Extra settings make it install something that the rows do not cover.
	Extra Effect = "extra"
	// OtherBinaries and OtherContainerImages are settings under which those rows do not hold.
	OtherBinaries        Effect = "other-binaries"
	OtherContainerImages Effect = "other-container-images"
	// NeedsArtifact settings make it want the tarball on its command line, even when that was unpacked.
	NeedsArtifact Effect = "needs-artifact"
	// ISOUnused settings make it take packages from the node's own sources.
	ISOUnused Effect = "iso-unused"
)

// Binary is a file that the installer copies to nodes. Path, URL and Export also take {version}, {number} (the version
// without its "v"), {arch} and {machine}.
type Binary struct {
	// Name is its name in the installer's table of checksums.
	Name string     `yaml:"name" required:"true" check:"name"`
	When Conditions `yaml:"when" check:"condition"`
	// Roles are those of the hosts that get it. Empty means all.
	Roles   []string `yaml:"roles" check:"name"`
	Version string   `yaml:"version" required:"true" check:"line"`
	// Path is in the work folder.
	Path string `yaml:"path" required:"true" check:"bundle-path"`
	URL  string `yaml:"url" check:"line"`
	// Export is the line that puts it into an artifact, after the keys above that line and a space.
	Export string `yaml:"export" check:"line"`
}

// ContainerImage lists images by the names that they have on the internet.
type ContainerImage struct {
	When Conditions `yaml:"when" check:"condition"`
	// Roles are those of the hosts that pull them.
	Roles     []string     `yaml:"roles" required:"true" check:"name"`
	Names     []string     `yaml:"names" required:"true" check:"line"`
	RenamedBy RenamingKeys `yaml:"renamed_by"`
}

// RenamingKeys are the settings that replace a part of REGISTRY/NAMESPACE/NAME in the name that the nodes pull.
type RenamingKeys struct {
	// Of the Registry keys, the first that is set counts.
	Registry  []string `yaml:"registry" check:"name"`
	Namespace string   `yaml:"namespace" check:"name"`
	// Folder replaces REGISTRY/NAMESPACE, and Repository replaces NAMESPACE/NAME.
	Folder     string `yaml:"folder" check:"name"`
	Repository string `yaml:"repository" check:"name"`
}

// ExportKeys are the keys of two lists, with dots between their parts.
type ExportKeys struct {
	Arches          string `yaml:"arches" check:"name"`
	ContainerImages string `yaml:"container_images" check:"name"`
}

// Prerequisites are what the installer demands of a node.
type Prerequisites struct {
	// Programs must be installed.
	Programs []string `yaml:"programs" check:"name"`
	// Tools must be there once the packages are installed.
	Tools []Tool `yaml:"tools"`
	// Moves are set aside while it installs packages, and it stops if one is absent.
	Moves []Moved `yaml:"moves"`
	// CopiesTo is the folder that takes the ISO and the binaries.
	CopiesTo string `yaml:"copies_to" check:"node-path"`
	// Terminal is set when apt runs on a terminal, where it waits for the answer to any question.
	Terminal bool `yaml:"terminal"`
	// SecurePath is set when it adds to sudo's secure_path, and so takes every other folder away where there is none.
	SecurePath bool `yaml:"secure_path"`
	// Conffiles make dpkg ask, if they are there before their package.
	Conffiles []Conffile `yaml:"conffiles"`
	// Systems is the key of the setting that lists the allowed IDs, each as os-release spells it, with any quotes.
	// AnySystem is the key of the setting that lifts that limit, and Kernel that of the oldest allowed kernel.
	Systems   string `yaml:"systems" check:"name"`
	AnySystem string `yaml:"any_system" check:"name"`
	Kernel    string `yaml:"kernel" check:"name"`
}

// Tool is a program that the installer runs on a node, and that a package of the same name has.
type Tool struct {
	Name string `yaml:"name" required:"true" check:"package"`
	// EarlyOn is the role on whose hosts it is run before any package is installed.
	EarlyOn string `yaml:"early_on" check:"name"`
}

// RolePackages are packages for the hosts of one role.
type RolePackages struct {
	Role  string   `yaml:"role" required:"true" check:"name"`
	Names []string `yaml:"names" required:"true" check:"package"`
}

// Moved is a path on the nodes of one family.
type Moved struct {
	Path   string `yaml:"path" required:"true" check:"node-path"`
	Family string `yaml:"family" required:"true" check:"family"`
	Folder bool   `yaml:"folder"`
}

// Conffile is a package's configuration file.
type Conffile struct {
	Package string `yaml:"package" required:"true" check:"package"`
	Path    string `yaml:"path" required:"true" check:"node-path"`
}

// Command starts a command with Run, or adds arguments to the one before with Add.
type Command struct {
	When Conditions `yaml:"when" check:"condition"`
	Run  string     `yaml:"run" check:"line"`
	Add  string     `yaml:"add" check:"line"`
}
