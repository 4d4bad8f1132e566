// Package listing owns the file in which a project keeps the result of its last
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

// Save keeps files in the folder dir, with the inputs that they were derived from.
// It does its best: a listing that is lost is only made again.
func Save[Inputs any](dir string, inputs Inputs, files []node.File) {
	encoded, err := cbor.Marshal(inputs)
	if err != nil || dir == "" || program() == "" {
		return
	}
	var header, c codec
	text(&header, new(program()))
	text(&header, new(string(encoded)))
	for i := range files {
		c.file(&files[i])
	}
	content := appendSection(appendSection(nil, header.written), c.written)
	_ = renameio.WriteFile(filepath.Join(dir, fileName), content, 0o600, renameio.WithTempDir(dir))
}

// LoadInputs returns the inputs of the saved files, and does not read them.
func LoadInputs[Inputs any](dir string) (saved Inputs, ok bool) {
	Load(dir, func(inputs Inputs) bool {
		saved, ok = inputs, true
		return false
	})
	return saved, ok
}

// Load returns the saved files, to be visited once, if their inputs are still current. Otherwise it does not read them.
func Load[Inputs any](dir string, current func(Inputs) bool) (_ iter.Seq[node.File], ok bool) {
	saved, err := os.Open(filepath.Join(dir, fileName))
	if err != nil {
		return nil, false
	}
	defer saved.Close()
	var writer, encoded string
	var inputs Inputs
	c, _ := readSection(saved) // a damaged one has no writer
	text(&c, &writer)
	text(&c, &encoded)
	if writer == "" || writer != program() || cbor.Unmarshal([]byte(encoded), &inputs) != nil || !current(inputs) {
		return nil, false
	}
	c, ok = readSection(saved)
	return func(yield func(node.File) bool) {
		for c.unread != "" {
			var file node.File
			c.file(&file)
			if !yield(file) {
				return
			}
		}
	}, ok
}

// appendSection appends the content's length, its checksum, and the content.
func appendSection(out, content []byte) []byte {
	out = binary.BigEndian.AppendUint32(out, uint32(len(content)))
	return append(binary.BigEndian.AppendUint32(out, crc32.ChecksumIEEE(content)), content...)
}

// readSection returns a reader of the next section, which is empty if that is damaged.
// It reads straight into a string, since a second copy would take as long again.
func readSection(file *os.File) (_ codec, ok bool) {
	var head struct{ Length, Sum uint32 }
	info, err := file.Stat()
	if err != nil || binary.Read(file, binary.BigEndian, &head) != nil || int64(head.Length) > info.Size() {
		return codec{reading: true}, false
	}
	var content strings.Builder
	content.Grow(int(head.Length))
	sum := crc32.NewIEEE()
	if _, err := io.CopyN(io.MultiWriter(&content, sum), file, int64(head.Length)); err != nil || head.Sum != sum.Sum32() {
		return codec{reading: true}, false
	}
	return codec{reading: true, unread: content.String()}, true
}
