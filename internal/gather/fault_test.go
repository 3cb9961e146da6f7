package gather

import (
	"errors"
	"io/fs"
	"syscall"
	"testing"
)

// Root reads every file, so no scenario that runs as root can show this.
func TestAPermissionErrorIsUnknownAndDamageIsNot(t *testing.T) {
	if fault := faultOf(&fs.PathError{Op: "open", Path: "os.iso", Err: syscall.EACCES}); !fault.Unknown() {
		t.Errorf("a file that may not be read is %q", fault.State)
	}
	if fault := faultOf(errors.New("a wrong checksum")); fault.Unknown() {
		t.Errorf("a damaged file is %q", fault.State)
	}
}
