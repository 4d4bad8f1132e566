package lake

import (
	"bytes"
	"context"
	"crypto/rand"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/qedmesh/qedmesh/crdt"
)

// libraries tells which library of the lakefile a file belongs to. Two files of one
// library with the same header have the same setup, but for their names.
type libraries struct {
	config crdt.Hash // of the tree that it was read for
	root   string
	// lakefile is nil if it is not understood. Each file is then asked about by itself.
	lakefile *lakeConfig
	// hasLeanArgs says that the lakefile may give lean arguments of its own.
	hasLeanArgs bool
}

// lakeConfig is what lakefile.toml says about where modules are.
type lakeConfig struct {
	Name        string
	SrcDir      string
	Libraries   []lakeTarget `toml:"lean_lib"`
	Executables []lakeTarget `toml:"lean_exe"`
}

type lakeTarget struct {
	Name, SrcDir string
	Root         string    // of an executable
	Roots        *[]string // of a library
	Globs        any       // one, or a list
}

// membership is a file's place in the lakefile.
type membership struct {
	// group is the same for files that Lake configures alike.
	group string
	// module is the name that Lake will give it, or "" if that is not certain.
	module string
}

// unknownModule is Lake's name for a file that belongs to no library.
const unknownModule = "_unknown"

// readLibraries reads lakefile.toml, or has Lake translate lakefile.lean into one.
func (r *runner) readLibraries(ctx context.Context, config crdt.Hash) (*libraries, error) {
	l := &libraries{config: config, root: r.root.Lake}
	text, err := os.ReadFile(filepath.Join(l.root, "lakefile.lean"))
	isProgram := err == nil
	if !isProgram {
		text, _ = os.ReadFile(filepath.Join(l.root, "lakefile.toml")) // Lake says so if it is missing
	}
	l.hasLeanArgs = bytes.Contains(text, []byte("moreLeanArgs"))
	if isProgram {
		text, err = r.translateLakefile(ctx)
		if err != nil {
			return nil, err
		}
	}
	if parsed := new(lakeConfig); toml.Unmarshal(text, parsed) == nil && parsed.Name != "" {
		l.lakefile = parsed
	}
	return l, nil
}

// translateLakefile has Lake write lakefile.lean as TOML. It returns no text if Lake refuses.
func (r *runner) translateLakefile(ctx context.Context) ([]byte, error) {
	name := "lakefile-" + rand.Text() + ".toml"
	if _, err := r.run(ctx, r.root.Lake, "translate-config", "toml", filepath.Join(".lake", name)); err != nil {
		return nil, err
	}
	build, err := os.OpenRoot(filepath.Join(r.root.Lake, ".lake")) // a confined Lake could leave a link there
	if err != nil {
		return nil, nil //nolint:nilerr // Lake has not loaded the project, and will say why
	}
	defer func() { _, _ = build.Remove(name), build.Close() }()
	text, _ := build.ReadFile(name)
	return text, nil
}

// simplePath matches the paths from which moduleName makes the same name as Lean.
var simplePath = regexp.MustCompile(`^([A-Za-z0-9][\w' -]*/)*[A-Za-z0-9][\w' -]*\.lean$`)

// of returns a file's place in the lakefile. As in Lake, the last library that has the file takes it, or else the last executable.
func (l *libraries) of(file string) membership {
	alone := membership{group: "file " + file}
	info, err := os.Lstat(filepath.Join(l.root, file))
	if l.lakefile == nil || !simplePath.MatchString(file) || err != nil || info.Mode()&fs.ModeSymlink != 0 {
		return alone
	}
	for _, library := range slices.Backward(l.lakefile.Libraries) {
		if below, ok := l.below(library, file); ok && library.builds(strings.TrimSuffix(below, ".lean")) {
			return membership{group: "library " + library.Name, module: moduleName(below)}
		}
	}
	for _, executable := range l.lakefile.Executables {
		if below, _ := l.below(executable, file); below == sourcePath(executable.Root) || below == sourcePath(executable.Name) {
			return alone
		}
	}
	return membership{module: unknownModule}
}

// below returns the file's path from a target's source folder, if it is in there.
func (l *libraries) below(target lakeTarget, file string) (string, bool) {
	folder := l.root
	for _, step := range []string{l.lakefile.SrcDir, target.SrcDir} {
		if filepath.IsAbs(step) {
			folder = ""
		}
		folder = filepath.Join(folder, step)
	}
	return strings.CutPrefix(filepath.Join(l.root, file), folder+"/")
}

// builds reports whether a module, written with slashes, is a library's.
func (t lakeTarget) builds(module string) bool {
	roots := []string{t.Name}
	if t.Roots != nil {
		roots = *t.Roots
	}
	globs := roots
	switch listed := t.Globs.(type) {
	case string:
		globs = []string{listed}
	case []any:
		globs = nil
		for _, glob := range listed {
			text, _ := glob.(string) // Lake refuses anything else
			globs = append(globs, text)
		}
	}
	selected := func(module string) bool {
		return slices.ContainsFunc(globs, func(glob string) bool { return globMatches(glob, module) })
	}
	return selected(module) || slices.ContainsFunc(roots, func(root string) bool {
		return globMatches(root+".*", module) && selected(slashed(root))
	})
}

// globMatches reports whether a glob of Lake's selects a module: A is that module, A.+ those below it, and A.* both.
func globMatches(glob, module string) bool {
	parent, last := path.Split(slashed(glob))
	switch last {
	case "+":
		return strings.HasPrefix(module, parent)
	case "*":
		return strings.HasPrefix(module+"/", parent)
	default:
		return module == parent+last
	}
}

func slashed(module string) string { return strings.TrimSuffix(sourcePath(module), ".lean") }
