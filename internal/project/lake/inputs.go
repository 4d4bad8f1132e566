package lake

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Inputs is the state of every file that a build of the project may read, at one
// moment. It tells whether a build still speaks for the checkout. It opens no source.
type Inputs struct {
	root    Root
	data    string
	folders []string
	files   map[string]fileState // by absolute path
}

// fileState changes with any write, even one that is undone.
type fileState struct {
	inode                   uint64
	size, modified, changed int64
}

// ReadInputs notes the state of the project and of the packages that it has so far, but not of the folder data.
func ReadInputs(root Root, data string) Inputs {
	inputs := Inputs{root: root, folders: slices.DeleteFunc(packageFolders(root), func(folder string) bool { return filepath.Base(folder) == ".lake" })}
	inputs.data, _ = filepath.Abs(data) // without it, a data directory in the project is merely walked too
	inputs.files = inputs.read()
	return inputs
}

// Changed names a file that has since been written, added or removed, and that a build
// reads: a Lean file, Lake's configuration, or a file that one of those names, as include_str does.
func (in Inputs) Changed() (path string, changed bool) {
	now := in.read()
	all := maps.Clone(now)
	maps.Copy(all, in.files)
	others := map[string]string{} // paths by their last part
	for _, path := range slices.Sorted(maps.Keys(all)) {
		before, existed := in.files[path]
		switch {
		case before == now[path]:
		case !existed && filepath.Base(path) == ManifestName: // Lake writes a missing one
		case isBuildSource(path):
			return relative(in.root.Repo, path), true
		default:
			others[filepath.Base(path)] = path
		}
	}
	if len(others) == 0 {
		return "", false
	}
	for source := range now {
		if !isBuildSource(source) {
			continue
		}
		text, _ := os.ReadFile(source) // what cannot be read is no part of a build
		for _, match := range fileName.FindAllSubmatch(text, -1) {
			if path, named := others[filepath.Base(string(match[1])+string(match[2]))]; named {
				return relative(in.root.Repo, path), true
			}
		}
	}
	return "", false
}

// fileName matches a string that may name a file. A bare word, such as "log", does only after include_str.
var fileName = regexp.MustCompile(`include_str\s+"([^"\n]+)"|"([^"\n]*[./][^"\n]*)"|"[^"\n]*"`)

func isBuildSource(path string) bool {
	return strings.HasSuffix(path, ".lean") || slices.Contains([]string{"lakefile.toml", "lean-toolchain", ManifestName}, filepath.Base(path))
}

func (in Inputs) read() map[string]fileState {
	files := map[string]fileState{}
	note := func(path string) {
		var stat unix.Stat_t
		if unix.Stat(path, &stat) == nil {
			files[path] = fileState{stat.Ino, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano()}
		}
	}
	for _, folder := range in.folders {
		// With its last slash, a folder is walked even if it is a link.
		_ = filepath.WalkDir(folder+"/", func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || path == folder+"/": // what cannot be read is no part of a build
			case entry.IsDir() && (isForeign(entry.Name()) || path == in.data):
				return filepath.SkipDir
			case entry.IsDir() || isForeign(entry.Name()):
			case isLinkedFolder(path, entry):
				for _, linked := range linkedSources(in.root.Lake, path) {
					note(linked)
				}
			default:
				note(path)
			}
			return nil
		})
	}
	return files
}
