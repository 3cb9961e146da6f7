// Package manifests describes installers as data: how to recognise a bundle, which image its installer
// opens for a node, what it installs and what it leaves behind. docs/manifests.md explains each key.
package manifests

// Manifest describes one installer.
type Manifest struct {
	Schema int    `yaml:"schema" required:"true" check:"schema"`
	Name   string `yaml:"name" required:"true" check:"name"`
	// Title is the installer's name in a sentence. It defaults to Name.
	Title     string    `yaml:"title" check:"line"`
	Recognise Recognise `yaml:"recognise"`
	Images    Images    `yaml:"images"`
	Artifact  Artifact  `yaml:"artifact"`
	// Inventories are patterns of the files in the bundle in which the installer's Ansible inventory lies.
	Inventories []string `yaml:"inventories" check:"bundle-pattern"`
	// Sources is how the installer treats the node's own package sources: "used", "replaced", or empty if not known.
	Sources   string    `yaml:"sources" check:"sources"`
	Packages  Packages  `yaml:"packages"`
	Leftovers Leftovers `yaml:"leftovers"`
	Python    Python    `yaml:"python"`
	Basis     []Basis   `yaml:"basis"`
}

// Recognise tells a bundle of this installer from others.
type Recognise struct {
	// Program is a Go program in the bundle. When its module path can be read, that alone decides.
	Program string   `yaml:"program" check:"bundle-path"`
	Modules []string `yaml:"modules" check:"line"`
	// AnyOf lists sets of paths; a bundle that holds every path of one set is recognised.
	AnyOf [][]string `yaml:"any_of" check:"bundle-path"`
	// Within are patterns of the folders in which the installer may lie, when it is not at the top of the bundle.
	Within []string `yaml:"within" check:"bundle-pattern"`
}

// Images says where the installer looks for the repository image of a node.
type Images struct {
	// Folder is where the rules' paths and the companions start, relative to the bundle.
	Folder string `yaml:"folder" check:"bundle-path"`
	// FolderHolds are patterns of file names. A bundle that lacks Folder but holds a match is taken to be that folder.
	FolderHolds []string `yaml:"folder_holds" check:"bundle-pattern"`
	// Rules are tried in order. Without any, the image is chosen by its contents and nothing mounts it.
	Rules []Rule `yaml:"rules"`
	// Companions are other images that the installer opens.
	Companions []string `yaml:"companions" check:"bundle-path"`
	// Flat is set when the installer expects the repository at the top of the image, and not in BaseOS, dists or another folder.
	Flat bool `yaml:"flat"`
	// OneForAll is set when every node is served the same image.
	OneForAll bool `yaml:"one_for_all"`
}

// Rule gives the image path for the nodes that it matches.
type Rule struct {
	When Match  `yaml:"when"`
	Path string `yaml:"path" required:"true" check:"template"`
}

// Match selects nodes. Every key that is given must match, by any one of its values.
type Match struct {
	ID     []string `yaml:"id" check:"line"`
	IDLike []string `yaml:"id_like" check:"line"`
	Family []string `yaml:"family" check:"family"`
	// Version is compared with the exact release, the series and VERSION_ID.
	Version []string `yaml:"version" check:"line"`
	// VersionHas is a word in VERSION, such as Kylin's code name.
	VersionHas []string `yaml:"version_has" check:"line"`
	Arch       []string `yaml:"arch" check:"arch"`
}

// Artifact is a tarball from which the installer fills its work folder.
type Artifact struct {
	// Into is the work folder. Empty means that the installer has no artifact.
	Into string `yaml:"into" check:"bundle-path"`
	// Holds are top-level folders that tell an artifact from another tarball.
	Holds []string `yaml:"holds" check:"bundle-path"`
	// Leaves are paths in the work folder, any of which shows that unpacking is done.
	// One that holds an MD5 sum is taken to be that of the artifact.
	Leaves []string `yaml:"leaves" check:"bundle-path"`
	// InPlace is set when unpacking opens what stands at a name and writes into it: through a link, and
	// without cutting a longer file short. Otherwise it replaces it, as tar does.
	InPlace bool `yaml:"in_place"`
	// Command unpacks the artifact whose name is appended to it. Empty means tar.
	Command []string `yaml:"command" check:"line"`
}

// Packages says what the installer asks the package manager for.
type Packages struct {
	Required Names `yaml:"required"`
	// Optional packages are a warning when the image lacks them.
	Optional Names `yaml:"optional"`
	// Table and OptionalTable add to those by the installer's release and the node's system.
	Table         []Row `yaml:"table"`
	OptionalTable []Row `yaml:"optional_table"`
	// UnjudgedTable has what the installer takes from a repository that it adds by itself.
	UnjudgedTable []Row `yaml:"unjudged_table"`
	// SkipInstalled is set when a package that is already there is not upgraded.
	SkipInstalled bool `yaml:"skip_installed"`
	// KeepsAptLists is set when the installer may do without apt-get update, if there was one within the last day.
	KeepsAptLists bool `yaml:"keeps_apt_lists"`
	// OnlyOn lists the nodes on which the installer installs anything. Empty means all.
	OnlyOn []Match `yaml:"only_on"`
	// Moves are the sources that it sets aside while it installs packages. It stops if one is absent.
	Moves []Moved `yaml:"moves"`
}

// Moved is a source list, or a folder of them, on the nodes of one family.
type Moved struct {
	Path   string `yaml:"path" required:"true" check:"node-path"`
	Family string `yaml:"family" required:"true" check:"family"`
	Folder bool   `yaml:"folder"`
}

// Names are package names, for both families and for each.
type Names struct {
	All []string `yaml:"all" check:"package"`
	RPM []string `yaml:"rpm" check:"package"`
	Deb []string `yaml:"deb" check:"package"`
}

// Basis says how a group of facts in the manifest is known.
type Basis struct {
	Fact string `yaml:"fact" required:"true"`
	// From is "source" (the installer's code or docs), "logs" (users' logs) or "inferred".
	From  string `yaml:"from" required:"true" check:"basis"`
	Where string `yaml:"where"`
}
