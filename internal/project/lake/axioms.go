package lake

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/fsutil"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/usertext"
	"github.com/qedmesh/qedmesh/verify/leantext"
)

// AxiomsFunc returns the sorted names of the project's own axioms that a proof may rest on.
type AxiomsFunc func(Root) ([]string, error)

// axiomList follows the allowed axioms as their list is edited. A fault in the list stops
// a strict workspace at its start. Otherwise it is reported once, and the work goes on.
type axiomList struct {
	read   AxiomsFunc // may be nil
	warn   func(string)
	strict bool

	names   []string
	found   []string // the last list that was looked for in the sources
	warning string
}

// update reads the list again. If that fails, the last one stays in force.
func (l *axiomList) update(root Root) error {
	if l.read == nil {
		return nil
	}
	names, err := l.read(root)
	if err == nil {
		l.names = names
	}
	if err == nil && !slices.Equal(names, l.found) && hasPackages(root.Lake) {
		l.found, err = names, checkAxioms(names, sourcesOf(root))
	}
	switch {
	case err == nil:
		l.warning = ""
	case l.strict && !errors.Is(err, errNoAxiom):
		l.found = nil
		return err
	case err.Error() != l.warning && l.warn != nil:
		l.warning = err.Error()
		l.warn(l.warning)
	}
	l.strict = l.strict && !slices.Equal(l.names, l.found)
	return nil
}

// hasPackages reports whether Lake has fetched all that the project requires.
func hasPackages(lake string) bool {
	manifest := ReadManifest(lake)
	isMissing := func(p Package) bool {
		return p.Type != "path" && !fsutil.Exists(filepath.Join(lake, manifest.PackagesDir, strings.Trim(p.Name, "«»")))
	}
	return fsutil.Exists(filepath.Join(lake, ManifestName)) && !slices.ContainsFunc(manifest.Packages, isMissing)
}

// sourcesOf yields the text of each Lean file of a project, and then of its packages.
func sourcesOf(root Root) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		more := true
		for _, folder := range slices.Backward(packageFolders(root)) {
			if filepath.Base(folder) == ".lake" {
				continue
			}
			_ = fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
				switch {
				case !more:
					return fs.SkipAll
				case err != nil: // what cannot be read declares nothing
				case entry.IsDir() && path != "." && isForeign(entry.Name()):
					return fs.SkipDir
				case entry.Type().IsRegular() && strings.HasSuffix(path, ".lean"):
					text, _ := os.ReadFile(filepath.Join(folder, path))
					more = yield(text)
				}
				return nil
			})
		}
	}
}

// errNoAxiom marks a name that is declared, but not as an axiom. That is harmless: the project may have proved it since.
var errNoAxiom = errors.New("is not an axiom, and needs no allowing")

// checkAxioms returns an error for the first of the names that no source declares. A name that
// occurs where no keyword declares it passes, since a macro may do so.
func checkAxioms(names []string, sources iter.Seq[[]byte]) error {
	search := axiomSearch{wanted: map[string]bool{}, keywords: map[string]string{}, words: map[string]bool{}}
	for _, name := range names {
		search.wanted[name] = true
	}
	for text := range sources {
		if len(search.wanted) == 0 {
			break
		}
		search.read(text)
	}
	axioms := slices.Sorted(maps.Keys(search.keywords))
	axioms = slices.DeleteFunc(axioms, func(name string) bool { return search.keywords[name] != "axiom" })
	var harmless error
	for _, name := range slices.Sorted(maps.Keys(search.wanted)) {
		alike := slices.IndexFunc(axioms, func(other string) bool { return project.LastComponent(other) == project.LastComponent(name) })
		guess := usertext.Guess(name, axioms)
		switch {
		case search.keywords[name] != "":
			harmless = fmt.Errorf("the %s %s %w", search.keywords[name], name, errNoAxiom)
			continue
		case alike >= 0:
			guess = fmt.Sprintf(" (did you mean %s?)", axioms[alike])
		case search.words[project.LastComponent(name)]:
			continue
		}
		return fault.Usagef("the project has no axiom %s%s: correct the name in qedmesh.toml, or after --axiom", name, guess)
	}
	return harmless
}

// axiomSearch looks for axioms in Lean sources.
type axiomSearch struct {
	wanted   map[string]bool   // the names that have not been found
	keywords map[string]string // of the declarations that have been seen, by name
	words    map[string]bool   // the last parts of the names that their code holds
}

func (s axiomSearch) read(text []byte) {
	matters := bytes.Contains(text, []byte("axiom "))
	for name := range s.wanted {
		matters = matters || bytes.Contains(text, []byte(project.LastComponent(name)))
	}
	if !matters {
		return
	}
	for _, command := range leantext.Outline(string(text)) {
		if command.Keyword == "axiom" {
			delete(s.wanted, command.Name)
		}
		if command.Keyword == "axiom" || s.wanted[command.Name] {
			s.keywords[command.Name] = command.Keyword
		}
	}
	for token := range leantext.Tokens(string(text)) {
		if token.Kind == leantext.Name && !s.words[project.LastComponent(token.Text)] {
			s.words[strings.Clone(project.LastComponent(token.Text))] = true
		}
	}
}
