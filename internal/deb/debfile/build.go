package debfile

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
)

// Build returns a package that dpkg can install, with this control file and no files.
func Build(control Control) ([]byte, error) {
	controlPart, err := tarOf(map[string]string{"./control": control.String()})
	if err != nil {
		return nil, err
	}
	dataPart, err := tarOf(nil)
	if err != nil {
		return nil, err
	}
	file := appendMember([]byte(archiveMagic), "debian-binary", []byte("2.0\n"))
	file = appendMember(file, "control.tar", controlPart)
	return appendMember(file, "data.tar", dataPart), nil
}

func appendMember(file []byte, name string, content []byte) []byte {
	file = fmt.Appendf(file, "%-16s%-12d%-6d%-6d%-8d%-10d`\n%s", name, 0, 0, 0, 100644, len(content), content)
	if len(content)%2 == 1 {
		file = append(file, '\n')
	}
	return file
}

func tarOf(files map[string]string) ([]byte, error) {
	var out bytes.Buffer
	writer := tar.NewWriter(&out)
	err := writer.WriteHeader(&tar.Header{Name: "./", Typeflag: tar.TypeDir, Mode: 0o755})
	for name, content := range files {
		headerErr := writer.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))})
		_, contentErr := writer.Write([]byte(content))
		err = errors.Join(err, headerErr, contentErr)
	}
	err = errors.Join(err, writer.Close())
	return out.Bytes(), err
}
