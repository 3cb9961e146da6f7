package osdetect_test

import (
	"fmt"
	"log"
	"testing/fstest"

	"github.com/gapready/gapready/osdetect"
)

func ExampleDetect() {
	// For this machine, pass os.DirFS("/").
	release, err := osdetect.Detect(fstest.MapFS{
		"etc/os-release":     {Data: []byte("ID=centos\nVERSION_ID=7\n")},
		"etc/centos-release": {Data: []byte("CentOS Linux release 7.8.2003 (Core)\n")},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(release.Name, release.Release, release.Series, release.Family)
	// Output: CentOS 7.8 7 rpm
}
