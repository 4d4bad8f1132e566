package worker

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"strings"
)

// mainModule is the one that leads to all the others.
const mainModule = "Main"

// module is one Lean file of the workers.
type module struct {
	name   string // such as Qedmesh.Judge
	source string

	imports []*module // among ours
	needed  bool      // by more than an optional part
	unit    *unit
	refused *compileError // why Lean would not compile it, or one of its imports
}

func (m *module) file() string { return fileOf(m.name) + ".lean" }

// need marks m and its imports as needed, but stops at an optional part.
func (m *module) need() {
	if !m.needed && m.part() == "" {
		m.needed = true
		for _, imported := range m.imports {
			imported.need()
		}
	}
}

// fileOf returns a module's slash-separated path, with no extension.
func fileOf(module string) string { return strings.ReplaceAll(module, ".", "/") }

// readModules returns the workers' Lean files by name, and a digest of them all.
func readModules(sources fs.FS) (modules map[string]*module, key string, err error) {
	modules = map[string]*module{}
	var inputs []string
	err = fs.WalkDir(sources, ".", func(path string, _ fs.DirEntry, err error) error {
		if file, isLean := strings.CutSuffix(path, ".lean"); isLean && path != tokensFile && err == nil {
			var source []byte
			source, err = fs.ReadFile(sources, path)
			m := &module{name: strings.ReplaceAll(file, "/", "."), source: string(source)}
			modules[m.name], inputs = m, append(inputs, m.name, m.source)
		}
		return err
	})
	return modules, digest(inputs...), err
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}
