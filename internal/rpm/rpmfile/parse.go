package rpmfile

import "cmp"

const (
	// maxChanges is how much of a changelog createrepo_c keeps.
	maxChanges = 10
	// maxPathBytes bounds a package's paths together, since each repeats a folder that is stored once.
	maxPathBytes = 128 << 20
)

// Kind is a kind of dependency.
type Kind int

// The kinds, in the order of repository metadata.
const (
	Provides Kind = iota
	Requires
	Conflicts
	Obsoletes
	Suggests
	Enhances
	Recommends
	Supplements
	Kinds
)

// dependencyTags are each kind's names, flags and versions.
var dependencyTags = [Kinds]struct{ names, flags, versions tag }{
	Provides:    {1047, 1112, 1113},
	Requires:    {1049, 1048, 1050},
	Conflicts:   {1054, 1053, 1055},
	Obsoletes:   {1090, 1114, 1115},
	Suggests:    {5049, 5051, 5050},
	Enhances:    {5055, 5057, 5056},
	Recommends:  {5046, 5048, 5047},
	Supplements: {5052, 5054, 5053},
}

// Sense is how a dependency's version is compared.
type Sense uint8

// The senses, which combine.
const (
	Less Sense = 1 << (iota + 1)
	Greater
	Equal
)

// Dependency is one entry of any kind.
type Dependency struct {
	Name  string
	Sense Sense
	// Version is [epoch:]version[-release], or empty.
	Version string
	// Early marks what the install scripts need.
	Early bool
}

func parse(signature, h *header) *Package {
	return &Package{
		Name:          h.text(tagName),
		Epoch:         h.number(tagEpoch),
		Version:       h.text(tagVersion),
		Release:       h.text(tagRelease),
		Arch:          h.text(tagArch),
		Source:        len(h.texts(tagSourceRPM)) == 0,
		Delta:         h.text(tagFormat) == "drpm",
		Module:        h.text(tagModule),
		Compressor:    h.text(tagCompressor),
		Summary:       h.text(tagSummary),
		Description:   h.text(tagDescription),
		Packager:      h.text(tagPackager),
		URL:           h.text(tagURL),
		License:       h.text(tagLicense),
		Vendor:        h.text(tagVendor),
		Group:         h.text(tagGroup),
		BuildHost:     h.text(tagBuildHost),
		SourceRPM:     h.text(tagSourceRPM),
		BuildTime:     h.number(tagBuildTime),
		InstalledSize: h.number(tagLongSize, tagSize),
		ArchiveSize:   cmp.Or(h.number(sigLongArchive, tagArchive), signature.number(sigLongArchive, sigArchive)),
		Dependencies:  parseDependencies(h),
		Files:         parseFiles(h),
		Changes:       parseChanges(h),
	}
}

func parseDependencies(h *header) (all [Kinds][]Dependency) {
	const prereq, pre, post = 1 << 6, 1 << 9, 1 << 10
	for kind, tags := range dependencyTags {
		names := h.texts(tags.names)
		flags := h.numbers(tags.flags)
		versions := h.texts(tags.versions)
		if len(flags) != len(names) || len(versions) != len(names) {
			h.err = errHeader
			break
		}
		for i, name := range names {
			all[kind] = append(all[kind], Dependency{
				Name:    name,
				Sense:   Sense(flags[i]) & (Less | Greater | Equal),
				Version: versions[i],
				Early:   Kind(kind) == Requires && flags[i]&(prereq|pre|post) != 0,
			})
		}
	}
	return all
}

func parseFiles(h *header) []File {
	const typeBits, folder, ghost = 0o170000, 0o040000, 1 << 6
	bases := h.texts(tagBaseNames)
	dirs := h.texts(tagDirNames)
	indexes := h.numbers(tagDirIndexes)
	modes := h.numbers(tagFileModes)
	flags := h.numbers(tagFileFlags)
	if len(indexes) != len(bases) || len(modes) != len(bases) || len(flags) != len(bases) {
		h.err = errHeader
		return nil
	}
	files := make([]File, len(bases))
	total := 0
	for i, base := range bases {
		if indexes[i] >= uint64(len(dirs)) || total > maxPathBytes {
			h.err = errHeader
			return nil
		}
		files[i] = File{Dir: dirs[indexes[i]], Base: base, Folder: modes[i]&typeBits == folder, Ghost: flags[i]&ghost != 0}
		total += len(files[i].Dir) + len(base)
	}
	return files
}

func parseChanges(h *header) []Change {
	times := h.numbers(tagChangeTimes)
	authors := h.firstTexts(tagChangeAuthors, maxChanges)
	texts := h.firstTexts(tagChangeTexts, maxChanges)
	changes := make([]Change, min(len(times), len(authors), len(texts)))
	for i := range changes {
		changes[i] = Change{times[i], authors[i], texts[i]}
	}
	return changes
}
