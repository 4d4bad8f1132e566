package blueprint

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
)

// openFolder opens blueprint/src beside the lakefile, or else at the repository's root. No link
// can lead out of it. The Lake project is at the slash-separated path lake.
func openFolder(repo, lake string) (*os.Root, error) {
	root, err := os.OpenRoot(repo)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	folder, err := root.OpenRoot(path.Join(lake, "blueprint/src"))
	if err != nil {
		return root.OpenRoot("blueprint/src")
	}
	return folder, nil
}

// AddFolder adds a repository's LaTeX blueprint, if it has one.
func (b *Builder) AddFolder(repo, lake string) {
	folder, err := openFolder(repo, lake)
	if err != nil {
		return
	}
	defer folder.Close()
	b.AddLaTeX(folder.FS())
}

// Stamp returns bytes that change when a file that AddFolder may read does. It is empty if there is none.
func Stamp(repo, lake string) (stamp []byte) {
	folder, err := openFolder(repo, lake)
	if err != nil {
		return nil
	}
	defer folder.Close()
	_ = fs.WalkDir(folder.FS(), ".", func(name string, _ fs.DirEntry, _ error) error { // what cannot be read is left out
		if !strings.HasSuffix(name, ".tex") {
			return nil
		}
		if info, err := folder.Stat(name); err == nil {
			stamp = fmt.Appendln(stamp, name, info.Size(), info.ModTime().UnixNano())
		}
		return nil
	})
	return stamp
}
