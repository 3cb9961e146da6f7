//go:build !amd64

package twohash

func canInterleave() bool { return false }

func interleave(*[2][8]uint32, []byte, []byte) { panic("twohash: this processor cannot interleave") }
