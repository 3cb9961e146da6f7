package kubekey4

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"gopkg.in/yaml.v3"

	"github.com/gapready/gapready/internal/base/lists"
	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/installer"
	"github.com/gapready/gapready/internal/installer/kubekey4/playbook"
	"github.com/gapready/gapready/internal/stock/images/ref"
)

// exportedList is the file in the work folder that lists the images which kk pushes, unless the config lists them.
const exportedList = "manifests.yaml"

// imageStore adds carried images to kk's own store, and to the list of those that it pushes.
type imageStore struct {
	*evaluated
	push push
}

func (imageStore) BlobPath(sum string) string { return blobPath(digest.Digest(sum)) }

// Add makes each tag a list of the carried arches.
func (s imageStore) Add(images []installer.CarriedImage) (map[string][]byte, error) {
	files := map[string][]byte{}
	indexes := map[string]*oci.Index{}
	var names, arches []string
	for _, image := range images {
		name := s.storedName(image)
		names, arches = lists.AppendNew(names, name), lists.AppendNew(arches, image.Arch)
		manifest, err := withMediaType(image)
		if err != nil {
			return nil, err
		}
		if indexes[name] == nil {
			indexes[name] = &oci.Index{MediaType: oci.MediaTypeImageIndex}
			indexes[name].SchemaVersion = 2
		}
		entry := oci.Descriptor{
			MediaType: image.MediaType, Digest: digest.FromBytes(manifest), Size: int64(len(manifest)),
			Platform: &oci.Platform{OS: "linux", Architecture: image.Arch},
		}
		indexes[name].Manifests = append(indexes[name].Manifests, entry)
		files[path.Join(manifestsFolder(ref.Parse(name)), entry.Digest.String())] = manifest
	}
	isUneven := slices.ContainsFunc(arches, func(arch string) bool { return !slices.Contains(s.push.arches, arch) })
	for _, name := range names {
		isUneven = isUneven || len(indexes[name].Manifests) < len(s.push.arches)
		if err := s.addTag(files, ref.Parse(name), indexes[name]); err != nil {
			return nil, err
		}
	}
	if !s.program.hasFetchSwitch() { // it unpacks the list again on every run
		return files, nil
	}
	var err error
	files[exportedList], err = s.listWith(names, arches, isUneven)
	return files, err
}

// storedName is that of the image which kk pushes to the same place, or else one that it will push there.
func (s imageStore) storedName(image installer.CarriedImage) string {
	for _, event := range s.push.events {
		if withoutLogin(event.Dest) == image.At {
			return event.Path
		}
	}
	source := ref.Parse(image.Source.Address)
	registry := withoutLogin(playbook.Text(s.push.settings, "image_registry.auth.registry"))
	if inRegistry, isInside := strings.CutPrefix(image.At, registry+"/"); isInside {
		return source.Host + "/" + inRegistry
	}
	return source.String()
}

// withMediaType adds the one field that OCI's format lets a manifest leave out, and that kk needs.
func withMediaType(image installer.CarriedImage) ([]byte, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(image.Manifest, &fields); err != nil || fields == nil || fields["mediaType"] != nil {
		return image.Manifest, err
	}
	fields["mediaType"] = json.RawMessage(`"` + oci.MediaTypeImageManifest + `"`)
	return json.Marshal(fields)
}

func (s imageStore) addTag(files map[string][]byte, name ref.Ref, index *oci.Index) error {
	content, err := json.Marshal(index)
	if err != nil {
		return err
	}
	folder, sum := manifestsFolder(name), digest.FromBytes(content)
	files[path.Join(folder, sum.String())] = content
	if !s.program.hasFetchSwitch() {
		files[path.Join(folder, name.Reference())] = content
		return nil
	}
	layout := path.Join(folder, "layout")
	if files[layout] == nil {
		files[layout], _ = s.Work.Document(layout) // one that is absent or damaged is started anew
	}
	var tags map[string]digest.Digest
	if json.Unmarshal(files[layout], &tags) != nil || tags == nil {
		tags = map[string]digest.Digest{}
	}
	tags[name.Reference()] = sum
	files[layout], err = json.MarshalIndent(tags, "", "  ")
	return err
}

// listWith returns the exported list with more images and arches. If not every image has every arch, kk is told to push what there is.
func (s imageStore) listWith(names, arches []string, isUneven bool) ([]byte, error) {
	var document yaml.Node
	data, _ := s.Work.Document(exportedList) // one that is absent is started anew
	if err := yaml.Unmarshal(data, &document); err != nil {
		return nil, words.Errorf("cannot read %s: %w", exportedList, err)
	}
	top := &yaml.Node{Kind: yaml.MappingNode}
	if len(document.Content) > 0 && document.Content[0].Kind == yaml.MappingNode {
		top = document.Content[0]
	}
	download := child(top, "download", yaml.MappingNode)
	images := child(download, "images", yaml.MappingNode)
	appendNew(child(images, "manifests", yaml.SequenceNode), names)
	appendNew(child(download, "arch", yaml.SequenceNode), slices.Concat(s.push.arches, arches))
	if isUneven {
		child(images, "policy", yaml.ScalarNode).SetString("warn")
	}
	return yaml.Marshal(top)
}

// child returns the value of a key. It makes a new one if the key is absent, or has a value of another kind.
func child(mapping *yaml.Node, key string, kind yaml.Kind) *yaml.Node {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value != key {
			continue
		}
		if mapping.Content[i+1].Kind != kind {
			mapping.Content[i+1] = &yaml.Node{Kind: kind}
		}
		return mapping.Content[i+1]
	}
	value := &yaml.Node{Kind: kind}
	mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, value)
	return value
}

func appendNew(sequence *yaml.Node, values []string) {
	for _, value := range values {
		if !slices.ContainsFunc(sequence.Content, func(item *yaml.Node) bool { return item.Value == value }) {
			sequence.Content = append(sequence.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: value})
		}
	}
}
