package worker

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

// module is one Lean file of the workers.
type module struct {
	file       string // slash-separated, without ".lean"
	source     []byte
	imports    []*module // among ours
	key        string
	elaborated chan struct{} // closed when refused is settled

	refused *compileError // why Lean would not compile it, or one of its imports
	omitted *compileError // the same of an optional part, which is compiled empty
}

// readModules returns the workers' Lean files, in order of name.
func readModules(sources fs.FS) ([]*module, error) {
	byName := map[string]*module{}
	err := fs.WalkDir(sources, ".", func(path string, _ fs.DirEntry, err error) error {
		if file, isLean := strings.CutSuffix(path, ".lean"); isLean && path != tokensFile && err == nil {
			m := &module{file: file, elaborated: make(chan struct{})}
			byName[strings.ReplaceAll(file, "/", ".")] = m
			m.source, err = fs.ReadFile(sources, path)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var resolve func(m *module, depth int) error
	resolve = func(m *module, depth int) error {
		if m.key != "" {
			return nil
		}
		if depth > len(byName) {
			return fmt.Errorf("%s.lean imports itself", m.file)
		}
		inputs := []string{m.file, string(m.source)}
		for _, line := range ParseHeader(string(m.source)).Imports {
			if imported, ours := byName[line.Module]; ours {
				if err := resolve(imported, depth+1); err != nil {
					return err
				}
				m.imports, inputs = append(m.imports, imported), append(inputs, imported.key)
			}
		}
		m.key = digest(inputs...)
		return nil
	}
	var modules []*module
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if err := resolve(byName[name], 0); err != nil {
			return nil, err
		}
		modules = append(modules, byName[name])
	}
	return modules, nil
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}
