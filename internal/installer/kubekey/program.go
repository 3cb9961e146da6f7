package kubekey

import (
	"debug/elf"
	"errors"
	"io"

	"github.com/gapready/gapready/internal/base/words"
)

// CheckProgram returns why a kk cannot be started: it is no Linux program, or it is cut short.
func CheckProgram(file io.ReaderAt) error {
	program, err := elf.NewFile(file)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return words.Errorf("it is cut short")
	}
	if err != nil {
		return words.Errorf("it is not a Linux program")
	}
	for _, segment := range program.Progs {
		if segment.Filesz == 0 {
			continue
		}
		if _, err := segment.ReadAt(make([]byte, 1), int64(segment.Filesz)-1); err != nil {
			return words.Errorf("it is cut short")
		}
	}
	return nil
}
