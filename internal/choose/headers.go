package choose

import (
	"github.com/gapready/gapready/internal/deps"
	"github.com/gapready/gapready/internal/facts"
)

// TooNew is a package file that needs features which the node's rpm lacks.
type TooNew struct {
	Path     string
	Features []string
}

// UnreadHeader is a package file of which there is no telling whether the node's rpm can install it.
type UnreadHeader struct {
	Path string
	Err  error
}

// applyHeaders corrects a prediction for yum 3 by the headers of the packages to install, and asks for the headers that have not
// been read.
func (p *predictor) applyHeaders(install *Install, image *facts.Image, prediction *Prediction) {
	if install.Manager != deps.Yum || prediction.Verdict != deps.Installable {
		return
	}
	request := facts.HeaderRequest{Image: image, Arch: install.Node.OS.Arch}
	for _, path := range prediction.Files {
		header, read := image.Contents[request.Arch].Headers[path]
		lacked := install.Node.Installed.LackedFeatures(header.Features)
		switch {
		case !read:
			request.Paths = append(request.Paths, path)
		case header.Err != nil:
			prediction.UnreadHeader = UnreadHeader{path, header.Err}
		case len(lacked) > 0:
			prediction.TooNew = append(prediction.TooNew, TooNew{path, lacked})
		}
	}
	switch {
	case len(prediction.TooNew) > 0:
		prediction.Verdict = deps.Blocked
	case prediction.UnreadHeader.Err != nil:
		*prediction = prediction.doubted(HeaderUnread)
	}
	if len(request.Paths) > 0 {
		p.headersToRead = append(p.headersToRead, request)
	}
}
