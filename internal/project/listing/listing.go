// Package listing owns the file in which a pool keeps the result of its last
// whole scan, so that a command need not work out every goal again.
package listing

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/fxamacker/cbor/v2"
	"github.com/google/renameio/v2"

	"github.com/qedmesh/qedmesh/node"
)

const fileName = "goals.list"

// program stands for the format's version. Any other build may derive goals
// otherwise, so it passes over what this one saved.
var program = sync.OnceValue(func() string {
	path, _ := os.Executable()
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
})

// Save keeps files in the folder dir, with the basis that they were derived from.
// It does its best: a listing that is lost is only made again.
func Save[Basis any](dir string, basis Basis, files []node.File) {
	encoded, err := cbor.Marshal(basis)
	if err != nil || dir == "" || program() == "" {
		return
	}
	var c codec
	text(&c, new(program()))
	text(&c, new(string(encoded)))
	for i := range files {
		c.file(&files[i])
	}
	content := binary.BigEndian.AppendUint32(c.written, crc32.ChecksumIEEE(c.written))
	_ = renameio.WriteFile(filepath.Join(dir, fileName), content, 0o600, renameio.WithTempDir(dir))
}

// Load returns the saved files, to be visited once, if their basis still holds.
func Load[Basis any](dir string, holds func(Basis) bool) (_ iter.Seq[node.File], ok bool) {
	c := codec{reading: true, unread: readChecked(filepath.Join(dir, fileName))}
	var writer, encoded string
	var basis Basis
	text(&c, &writer)
	text(&c, &encoded)
	if writer == "" || writer != program() || cbor.Unmarshal([]byte(encoded), &basis) != nil || !holds(basis) {
		return nil, false
	}
	return func(yield func(node.File) bool) {
		for c.unread != "" {
			var file node.File
			if c.file(&file); !yield(file) {
				return
			}
		}
	}, true
}

// readChecked returns a file without its checksum, or nothing if that is wrong. It reads
// straight into a string, since a second copy would take as long again.
func readChecked(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() < crc32.Size {
		return ""
	}
	var content strings.Builder
	var want uint32
	content.Grow(int(info.Size()))
	sum := crc32.NewIEEE()
	_, err = io.CopyN(io.MultiWriter(&content, sum), file, info.Size()-crc32.Size)
	if err != nil || binary.Read(file, binary.BigEndian, &want) != nil || want != sum.Sum32() {
		return ""
	}
	return content.String()
}
