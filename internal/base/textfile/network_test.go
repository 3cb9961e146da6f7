package textfile_test

import _ "github.com/gapready/gapready/internal/dev/offline" // keeps the tests off the network
