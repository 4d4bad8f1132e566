package pool

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/google/renameio/v2"

	"github.com/qedmesh/qedmesh/node/fault"
)

// Diff returns the edits as a unified diff that `git apply` takes at the
// repository's root.
func (p Patch) Diff() string {
	var diff strings.Builder
	for _, edit := range p.Edits {
		from := diffLabel("a/" + edit.Path)
		if edit.Before == nil {
			from = "/dev/null"
		}
		diff.WriteString(udiff.Unified(from, diffLabel("b/"+edit.Path), string(edit.Before), string(edit.After)))
	}
	return diff.String()
}

// diffLabel ends a name that holds spaces with a tab, as git does.
func diffLabel(name string) string {
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}

// Write makes the edits under root. If any file differs from what the patch was
// made from, or cannot be written out in full, it changes none. Each file is
// replaced atomically and keeps its permissions.
func (p Patch) Write(root string) error {
	staged := make([]*renameio.PendingFile, 0, len(p.Edits))
	defer func() {
		for _, file := range staged {
			_ = file.Cleanup() // does nothing to a file that is in place
		}
	}()
	for _, edit := range p.Edits {
		file, err := edit.open(root)
		if err != nil {
			return err
		}
		staged = append(staged, file)
		if _, err := file.Write(edit.After); err != nil {
			return fmt.Errorf("write %s: %w", edit.Path, err)
		}
	}
	for i, file := range staged {
		if err := file.CloseAtomicallyReplace(); err != nil {
			return fmt.Errorf("replace %s: %w", p.Edits[i].Path, err)
		}
	}
	return nil
}

// open checks that the file is as the edit expects, and starts its replacement.
func (e Edit) open(root string) (*renameio.PendingFile, error) {
	if !filepath.IsLocal(e.Path) {
		return nil, fmt.Errorf("%q is outside the repository", e.Path)
	}
	path := filepath.Join(root, filepath.FromSlash(e.Path))
	current, err := os.ReadFile(path)
	absent := errors.Is(err, fs.ErrNotExist)
	if err != nil && !absent {
		return nil, err
	}
	if absent != (e.Before == nil) || !bytes.Equal(current, e.Before) {
		return nil, fault.Refusedf("%s changed while the proofs were being built, so nothing was written: try again", e.Path)
	}
	if absent {
		err = os.MkdirAll(filepath.Dir(path), 0o777)
	} else {
		path, err = filepath.EvalSymlinks(path) // a link stays a link
	}
	if err != nil {
		return nil, err
	}
	return renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)),
		renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
}
