package plan

import "github.com/gapready/gapready/internal/base/words"

// String says what the change does, as an order: "link /a/b to c". Names in it are not escaped.
func (c Change) String() string {
	switch c.Kind {
	case KindSymlink:
		if c.Before.Type == Link {
			return words.Sprintf("link %s to %s instead of %s", c.Path, c.After.Target, c.Before.Target)
		}
		return words.Sprintf("link %s to %s", c.Path, c.After.Target)
	case KindFile:
		if c.Before.Type == File {
			return words.Sprintf("edit %s", c.Path)
		}
		return words.Sprintf("write %s", c.Path)
	case KindMkdir:
		return words.Sprintf("make the folder %s", c.Path)
	case KindMove:
		if c.After.Target == "" {
			return words.Sprintf("set %s aside", c.Path)
		}
		return words.Sprintf("move %s to %s", c.Path, c.After.Target)
	case KindExtract:
		return words.Sprintf("copy the files of %s to %s", c.After.Target, c.Path)
	case KindCopy:
		return words.Sprintf("copy %s to %s", c.After.Target, c.Path)
	case KindPlace:
		return words.Sprintf("add %s", c.Path)
	case KindMount:
		return words.Sprintf("mount %s on %s", c.After.Target, c.Path)
	case KindUnmount:
		return words.Sprintf("unmount %s from %s", c.Before.Target, c.Path)
	case KindDelete:
		return words.Sprintf("delete %s", c.Path)
	}
	return words.Sprintf("%s %s", c.Kind, c.Path)
}

// Reversal is String for taking the change back.
func (c Change) Reversal() string {
	switch {
	case c.Kind == KindMove:
		return words.Sprintf("move %s back to %s", c.After.Target, c.Path)
	case c.Kind == KindMount:
		return Unmount(c.Path, c.After.Target).String()
	case c.Kind == KindUnmount:
		return words.Sprintf("mount %s on %s again", c.Before.Target, c.Path)
	case c.Before.Type == Link:
		return words.Sprintf("link %s to %s again", c.Path, c.Before.Target)
	case c.Before.Type == Absent:
		return words.Sprintf("remove %s", c.Path)
	}
	return words.Sprintf("restore %s", c.Path)
}
