package cli_test

import (
	"strings"
	"testing"
)

func TestNoSecretOfAnAddressIsPrinted(t *testing.T) {
	t.Chdir(t.TempDir())
	host := strings.TrimPrefix(deadAddress(), "http://")
	const fetch = "fetch --os rocky-9.4 --package socat -o new.iso "
	for _, address := range []string{"ftp://" + host + "/repo?token=SECRET", "me:SECRET@" + host + "/repo", "http://me:SECRET@" + host + "/$unset?key=SECRET"} {
		for _, line := range []string{fetch + "--from ", fetch + "--from=", fetch, "check ", "check --repo ", "check --facts ", "pack -o new.iso ", "undo "} {
			var output strings.Builder
			if runWith(t, strings.Fields(line+address), &output, &output) == 0 || strings.Contains(output.String(), "SECRET") {
				t.Errorf("%s%s: %s", line, address, &output)
			}
		}
	}
}
