package unsorry

import (
	"fmt"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// contexts hashes what goals' files depend on, without Lean. It is valid for one scan.
type contexts struct {
	root    string
	project crdt.Hash
	modules map[string]crdt.Hash
}

func newContexts(root string) *contexts {
	content, _ := readFile(root, lake.ManifestName)
	manifest, _ := lake.ParseManifest(content) // Lake reports a bad manifest, and writes a missing one
	type revision struct{ name, rev string }
	var packages []revision
	for _, required := range manifest.Packages {
		packages = append(packages, revision{required.Name, required.Rev})
	}
	toml, _ := readFile(root, "lakefile.toml")
	lean, _ := readFile(root, "lakefile.lean")
	project := crdt.Sum(fmt.Appendf(nil, "%q %q %q", packages, toml, lean))
	return &contexts{root: root, project: project, modules: make(map[string]crdt.Hash)}
}

// current reports whether all that c has digested is still as it was.
func (c *contexts) current() bool {
	now := newContexts(c.root)
	for name, digest := range c.modules {
		if now.module(name) != digest {
			return false
		}
	}
	return now.project == c.project
}

// of hashes source, the repository's modules that it imports directly or not, and the packages' revisions.
func (c *contexts) of(source string) crdt.Hash {
	digest := append(c.project[:], source...)
	for _, line := range worker.ParseHeader(source).Imports {
		imported := c.module(line.Module)
		digest = append(digest, imported[:]...)
	}
	return crdt.Sum(digest)
}

func headerDigest(source string) crdt.Hash {
	return crdt.Sum(fmt.Append(nil, worker.ParseHeader(source)))
}

var moduleToPath = strings.NewReplacer(".", "/", "«", "", "»", "")

func (c *contexts) module(name string) crdt.Hash {
	if _, known := c.modules[name]; !known {
		name = strings.Clone(name)    // or it would keep its whole file in memory
		c.modules[name] = crdt.Hash{} // a package's module, or a cycle
		for _, sources := range []string{"", "library/"} {
			if content, err := readFile(c.root, sources+moduleToPath.Replace(name)+leanExt); err == nil {
				c.modules[name] = c.of(string(content))
			}
		}
	}
	return c.modules[name]
}
