package change

import (
	"slices"

	"github.com/gapready/gapready/internal/base/words"
	"github.com/gapready/gapready/internal/change/plan"
	"github.com/gapready/gapready/internal/node/mounts"
)

// deletedSuffix is how the kernel marks an image that is gone. Journals store it.
const deletedSuffix = " (deleted)"

// nameOf tells the mounts of a stack apart.
func nameOf(m mounts.Mount) string {
	switch {
	case m.Image == "":
		return m.Source
	case m.Deleted:
		return m.Image + deletedSuffix
	}
	return m.Image
}

func namesOf(stack []mounts.Mount) []string {
	var names []string
	for _, m := range stack {
		names = append(names, nameOf(m))
	}
	return names
}

func describeMounts(names ...string) string {
	if len(names) == 0 {
		return words.Sprintf("no mount")
	}
	text := words.Sprintf("a mount of %s", names[0])
	for _, name := range names[1:] {
		text = words.Sprintf("%s, hidden under a mount of %s", text, name)
	}
	return text
}

func (p *preparation) addMount(c plan.Change) (err error) {
	c.After.Target, _, err = p.findImage(c.After.Target, false)
	if err != nil {
		return err
	}
	stack, err := p.stack(c.Path)
	switch {
	case err != nil:
		return err
	case len(stack) > 0 && nameOf(stack[len(stack)-1]) == c.After.Target:
		return nil
	case len(stack) > 0:
		return &Conflict{c.Path, describeMounts(), describeMounts(namesOf(stack)...)}
	}
	if err := p.needFolder(c.Path); err != nil {
		return err
	}
	p.changes = append(p.changes, c)
	p.setStack(c.Path, []mounts.Mount{{Image: c.After.Target}})
	return nil
}

func (p *preparation) addUnmount(c plan.Change) error {
	if c.Before.Target == "" {
		return words.Errorf("only the mount of an ISO file can be restored")
	}
	stack, err := p.stack(c.Path)
	if err != nil || !slices.ContainsFunc(stack, func(m mounts.Mount) bool { return m.Image == c.Before.Target }) {
		return err
	}
	top := stack[len(stack)-1]
	below := stack[:len(stack)-1]
	if top.Image != c.Before.Target {
		return &Conflict{c.Path, describeMounts(c.Before.Target), describeMounts(namesOf(stack)...)}
	}
	c.Before.Mount = &plan.MountState{Type: top.Type, Options: top.Options, FSOptions: top.FSOptions, Below: namesOf(below)}
	if top.Deleted {
		c.Before.Mount.Lost = words.Sprintf("its ISO had been deleted or replaced")
	} else if top.Subfolder != "" {
		c.Before.Mount.Lost = words.Sprintf("it showed only a part of its ISO")
	}
	p.changes = append(p.changes, c)
	p.setStack(c.Path, below)
	return nil
}

func judgeMount(v *view, c plan.Change) (verdict, error) {
	stack, err := v.stack(c.Path)
	if err != nil || len(stack) == 0 {
		return asBefore(), err
	}
	if len(stack) > 1 || stack[0].Image != c.After.Target {
		return verdict{conflict: &Conflict{c.Path, describeMounts(c.After.Target), describeMounts(namesOf(stack)...)}}, nil
	}
	// The unmount would fail, after the changes that followed it had been taken back.
	if holders := holdersOf(c.Path); holders != "" {
		return verdict{}, busy(holders)
	}
	v.setStack(c.Path, nil)
	return verdict{restore: true}, nil
}

func judgeUnmount(v *view, c plan.Change) (verdict, error) {
	former := c.Before.Mount
	image := c.Before.Target
	stack, err := v.stack(c.Path)
	if err != nil {
		return verdict{}, err
	}
	names := namesOf(stack)
	if count(names, image) > count(former.Below, image) || slices.Equal(names, append(slices.Clone(former.Below), image+deletedSuffix)) {
		return asBefore(), nil
	}
	if lost, err := whyLost(v, c); err != nil || lost != "" {
		return verdict{stays: true, note: words.Sprintf("cannot be mounted again: %s", lost)}, err
	}
	if slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(former.Below, name) }) {
		return verdict{conflict: &Conflict{c.Path, describeMounts(former.Below...), describeMounts(names...)}}, nil
	}
	v.setStack(c.Path, append(stack, mounts.Mount{Image: image}))
	return verdict{restore: true}, nil
}

// whyLost says what keeps an unmounted image from being mounted again, if anything does.
func whyLost(v *view, c plan.Change) (string, error) {
	if c.Before.Mount.Lost != "" {
		return c.Before.Mount.Lost, nil
	}
	if image, err := v.stat(c.Before.Target); err != nil || image.Type != plan.File {
		return words.Sprintf("its ISO is gone"), err
	}
	if folder, err := v.stat(c.Path); err != nil || folder.Type != plan.Dir {
		return words.Sprintf("its folder is gone"), err
	}
	return "", nil
}

func count(names []string, name string) int {
	return len(slices.DeleteFunc(slices.Clone(names), func(other string) bool { return other != name }))
}
