package lake

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project/prooftext"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// clockGrain is the coarsest that a file system keeps times. A file written more
// recently than this before it was read may change again without its time changing.
const clockGrain = 2 * time.Second

// source is what is known of a Lean file without running Lean.
type source struct {
	path        string // slash-separated, from the Lake root
	digest      crdt.Hash
	hasCommands bool   // beyond its header
	spellsHole  bool   // it has a word that may be a hole
	lendsSorry  bool   // to the files that import it
	hasBOM      bool   // it starts with a byte order mark
	flaw        string // in how it is saved, which keeps Lean from reading it
	importOnly  bool   // it is only imported: a package that is required by path has it, or it is linked
	linked      bool   // it lies behind a link to a folder

	mayBeTagged bool // with @[blueprint]

	header       worker.Header
	headerDigest crdt.Hash
	private      bool // see privately

	size     int64
	modified time.Time
	settled  bool
}

// tree is the project's sources at one moment. It is never changed once read.
type tree struct {
	axioms  []string // the project's own that a proof may rest on
	config  crdt.Hash
	unbound crdt.Hash // of the sources that no binding covers: packages, and linked folders
	sources map[string]*source
	// bySuffix finds the files that an import may mean. Only Lake knows the source
	// folders, and a file too many costs no more than a needless look.
	bySuffix map[string][]*source
	contexts map[string]crdt.Hash // of each file's imports
	order    []*source            // imports before their importers
	// borrowsSorry holds the files that import, directly or not, one that lends a sorry.
	borrowsSorry map[*source]bool
	// unread says, by path, why a file or folder that may hold goals is not read.
	unread map[string]string
}

// readTree reads the files that differ from last, which is nil at first.
func readTree(root string, last *tree) (*tree, error) {
	return readTreeAllowing(root, last, cmp.Or(last, &tree{}).axioms)
}

// readTreeAllowing is readTree with a new list of axioms.
func readTreeAllowing(root string, last *tree, axioms []string) (*tree, error) {
	t := &tree{axioms: axioms, sources: map[string]*source{}, unread: map[string]string{}}
	if last == nil {
		last = &tree{}
	}
	folders, err := t.readConfig(root)
	if err != nil {
		return nil, err
	}
	for i, folder := range folders {
		if err := t.walk(root, folder, i > 0, last); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	if t.config == last.config && maps.Equal(t.sources, last.sources) && maps.Equal(t.unread, last.unread) {
		return last, nil
	}
	t.link()
	return t, nil
}

// readConfig digests all that configures a build, and returns the folders of the
// project and of the packages that it requires by path.
func (t *tree) readConfig(root string) ([]string, error) {
	var config bytes.Buffer
	required := ReadManifest(root)
	var pins []string // stored verdicts name this digest, so its form must stay
	for _, p := range required.Packages {
		pins = append(pins, fmt.Sprintf("{%s %s %s %s}", p.Name, p.Type, p.Dir, p.Rev))
	}
	fmt.Fprintln(&config, pins)
	t.unbound = crdt.Sum(config.Bytes())
	folders := append([]string{root}, required.pathPackages(root)...)
	for _, folder := range folders {
		for _, name := range []string{"lakefile.toml", "lakefile.lean", "lean-toolchain"} {
			data, err := os.ReadFile(filepath.Join(folder, name))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
			fmt.Fprintln(&config, crdt.Sum(data))
		}
	}
	for _, name := range t.axioms {
		fmt.Fprintln(&config, name)
	}
	t.config = crdt.Sum(config.Bytes())
	return folders, nil
}

func (t *tree) walk(root, folder string, importOnly bool, last *tree) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := filepath.Join(folder, entry.Name())
		switch {
		case isForeign(entry.Name()) || entry.Name() == "lakefile.lean":
		case entry.IsDir() && !hasLakefile(name):
			err = t.walk(root, name, importOnly, last)
		case isLinkedFolder(name, entry):
			t.addLinked(root, name, importOnly, last)
		case !entry.IsDir() && strings.EqualFold(filepath.Ext(name), ".lean"):
			path := filepath.ToSlash(relative(root, name))
			err = t.add(name, &source{path: path, importOnly: importOnly}, last)
			if s := t.sources[path]; s != nil && s.flaw != "" && !importOnly {
				t.unread[path] = s.flaw
			}
		}
		switch {
		case err == nil, errors.Is(err, fs.ErrNotExist): // what has just gone holds no goals
		case errors.Is(err, fs.ErrPermission):
			if !importOnly {
				t.unread[filepath.ToSlash(relative(root, name))] = "you have no permission to read it"
			}
		default:
			return err
		}
		err = nil
	}
	return nil
}

func (t *tree) add(name string, s *source, last *tree) error {
	now := time.Now()
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	s.size, s.modified, s.settled = info.Size(), info.ModTime(), now.Sub(info.ModTime()) > clockGrain
	if old := last.sources[s.path]; old != nil && old.settled && old.size == s.size && old.modified.Equal(s.modified) && old.importOnly == s.importOnly && old.linked == s.linked {
		t.sources[s.path] = old
		return nil
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	s.digest, s.spellsHole, s.hasBOM = crdt.Sum(data), lastHoleBound(data) >= 0, bytes.HasPrefix(data, []byte(prooftext.ByteOrderMark))
	s.flaw, s.lendsSorry = misSaved(name, data), lendsSorry(data)
	s.mayBeTagged = bytes.Contains(data, []byte("blueprint"))
	s.header, s.hasCommands = worker.ParseHeader(string(data)), hasCommands(string(data))
	for i, imported := range s.header.Imports {
		s.header.Imports[i].Module = strings.Clone(imported.Module) // or it keeps the whole text alive
	}
	s.headerDigest = crdt.Sum(fmt.Append(nil, s.header))
	t.sources[s.path] = s
	return nil
}

// link works out the import graph.
func (t *tree) link() {
	t.bySuffix, t.contexts, t.borrowsSorry = map[string][]*source{}, map[string]crdt.Hash{}, map[*source]bool{}
	paths := slices.Sorted(maps.Keys(t.sources))
	for _, name := range paths {
		for suffix, more := name, true; more; _, suffix, more = strings.Cut(suffix, "/") {
			t.bySuffix[suffix] = append(t.bySuffix[suffix], t.sources[name])
		}
	}
	for _, name := range paths {
		t.visit(t.sources[name])
		if t.sources[name].linked {
			t.unbound = combine(t.unbound, t.sources[name].digest)
		}
	}
}

func (t *tree) visit(s *source) crdt.Hash {
	if context, seen := t.contexts[s.path]; seen {
		return context
	}
	t.contexts[s.path] = crdt.Hash{} // ends a cycle, which Lake reports
	parts := []crdt.Hash{t.config}
	for _, imported := range t.importsOf(s) {
		parts = append(parts, imported.digest, t.visit(imported))
		if imported.lendsSorry || t.borrowsSorry[imported] {
			t.borrowsSorry[s] = true
		}
	}
	t.contexts[s.path] = combine(parts...)
	t.order = append(t.order, s)
	return t.contexts[s.path]
}

func (t *tree) importsOf(s *source) []*source {
	var imports []*source
	for _, imported := range s.header.Imports {
		imports = append(imports, t.bySuffix[sourcePath(imported.Module)]...)
	}
	return slices.DeleteFunc(imports, func(imported *source) bool { return imported == s })
}

// allImports yields each file that s imports, directly or not, the nearest first.
func (t *tree) allImports(s *source) iter.Seq[*source] {
	return func(yield func(*source) bool) {
		seen := map[*source]bool{s: true}
		for todo := t.importsOf(s); len(todo) > 0; todo = todo[1:] {
			imported := todo[0]
			if seen[imported] {
				continue
			}
			if !yield(imported) {
				return
			}
			seen[imported], todo = true, append(todo, t.importsOf(imported)...)
		}
	}
}

// version digests everything that elaborating a file reads.
func (t *tree) version(s *source) crdt.Hash {
	return combine(crdt.Sum([]byte(s.path)), s.digest, t.contexts[s.path])
}

// withImporters returns the given files and those of the project that import them.
func (t *tree) withImporters(paths []string) []string {
	affected := map[string]bool{}
	for _, name := range paths {
		affected[name] = true
	}
	for _, s := range t.order {
		if !s.importOnly && slices.ContainsFunc(t.importsOf(s), func(imported *source) bool { return affected[imported.path] }) {
			affected[s.path] = true
		}
	}
	return slices.Sorted(maps.Keys(affected))
}

func combine(hashes ...crdt.Hash) crdt.Hash {
	var all []byte
	for _, hash := range hashes {
		all = append(all, hash[:]...)
	}
	return crdt.Sum(all)
}

// importsUnchanged reports whether the files that s imports are on disk as the tree has them.
func (t *tree) importsUnchanged(root string, s *source) bool {
	for imported := range t.allImports(s) {
		if !imported.isOnDisk(root) {
			return false
		}
	}
	return true
}

func (s *source) isOnDisk(root string) bool {
	info, err := os.Stat(filepath.Join(root, s.path))
	return err == nil && info.Size() == s.size && info.ModTime().Equal(s.modified)
}
