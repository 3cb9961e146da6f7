package plan

import "fmt"

// String says what the change does, as an order: "link /a/b to c". Names in it are not escaped.
func (c Change) String() string {
	switch c.Kind {
	case KindSymlink:
		if c.Before.Type == Link {
			return fmt.Sprintf("link %s to %s instead of %s", c.Path, c.After.Target, c.Before.Target)
		}
		return fmt.Sprintf("link %s to %s", c.Path, c.After.Target)
	case KindFile:
		if c.Before.Type == File {
			return "edit " + c.Path
		}
		return "write " + c.Path
	case KindMkdir:
		return "make the folder " + c.Path
	case KindMove:
		if c.After.Target == "" {
			return "set " + c.Path + " aside"
		}
		return fmt.Sprintf("move %s to %s", c.Path, c.After.Target)
	case KindExtract:
		return fmt.Sprintf("copy the files of %s to %s", c.After.Target, c.Path)
	case KindMount:
		return fmt.Sprintf("mount %s on %s", c.After.Target, c.Path)
	case KindUnmount:
		return fmt.Sprintf("unmount %s from %s", c.Before.Target, c.Path)
	}
	return fmt.Sprintf("%s %s", c.Kind, c.Path)
}

// Reversal is String for taking the change back.
func (c Change) Reversal() string {
	switch {
	case c.Kind == KindMove:
		return fmt.Sprintf("move %s back to %s", c.After.Target, c.Path)
	case c.Kind == KindMount:
		return Unmount(c.Path, c.After.Target).String()
	case c.Kind == KindUnmount:
		return Mount(c.Path, c.Before.Target).String() + " again"
	case c.Before.Type == Link:
		return NewLink(c.Path, c.Before.Target).String() + " again"
	case c.Before.Type == Absent:
		return "remove " + c.Path
	}
	return "restore " + c.Path
}
