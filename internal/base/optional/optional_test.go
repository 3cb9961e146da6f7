package optional

import (
	"errors"
	"io/fs"
	"slices"
	"testing"
	"testing/fstest"
)

type denying struct{ fs.FS }

func (d denying) Open(name string) (fs.File, error) {
	if name == "etc/secret" || name == "etc/later" {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrPermission}
	}
	return d.FS.Open(name)
}

func TestOnlyWhatExistsAndCannotBeReadIsReported(t *testing.T) {
	var failure error
	files := KeepFirst(denying{fstest.MapFS{"etc/a": {Data: []byte("\ufeffa\r\n")}, "etc/empty": {}}}, &failure)
	if text := files.Text("/etc/a") + files.Text("/etc/absent"); text != "a\n" {
		t.Errorf("read %q", text)
	}
	if names := append(files.List("/etc"), files.List("/absent")...); !slices.Equal(names, []string{"/etc/a", "/etc/empty"}) {
		t.Errorf("listed %q", names)
	}
	if !files.IsFolder("/") || files.HasContent("etc/empty") || failure != nil {
		t.Errorf("a folder or an empty file was mistaken; failure: %v", failure)
	}
	files.Text("/etc/secret")
	files.Text("/etc/later")
	if !errors.Is(failure, fs.ErrPermission) || failure.Error() != "cannot read /etc/secret: permission denied" {
		t.Errorf("the first failure is %v", failure)
	}
}
