package facts

// Header is what the start of an RPM file says beyond the index.
type Header struct {
	// Features are what the package needs of rpm itself, such as rpmlib(PayloadIsZstd).
	Features []string
	// Err is set when the file could not be read.
	Err error
}

// HeaderRequest names the package files of an image whose headers matter, by their paths in its index for one arch.
type HeaderRequest struct {
	Image *Image
	Arch  string
	Paths []string
}
