package rig

import (
	"cmp"
	"os"
	"strings"
)

// The tests expect English, also from a developer whose locale is Chinese.
func init() {
	if strings.HasPrefix(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG")), "zh") {
		os.Setenv("LC_ALL", "C.UTF-8")
	}
}
