package lake

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project/blueprint"
	"github.com/qedmesh/qedmesh/node"
)

// blueprintCache holds the project's blueprint, which is parsed when it is first needed after a change.
type blueprintCache struct {
	mu      sync.Mutex
	version crdt.Hash // of the files that it is read from; zero if the project has none
	load    func() blueprint.Blueprint
}

// refresh notes whether the blueprint's files have changed. It opens none of them.
func (c *blueprintCache) refresh(root Root, t *tree) {
	state := blueprint.Stamp(root.Repo, root.Folder())
	var tagged []string
	for _, s := range t.order {
		if s.mayBeTagged && !s.importOnly {
			tagged, state = append(tagged, s.path), fmt.Append(state, s.digest)
		}
	}
	var version crdt.Hash
	if len(state) > 0 {
		version = crdt.Sum(state)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if version != c.version {
		c.version, c.load = version, sync.OnceValue(func() blueprint.Blueprint { return readBlueprint(root, tagged) })
	}
}

func (c *blueprintCache) currentVersion() crdt.Hash {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.version
}

func readBlueprint(root Root, tagged []string) blueprint.Blueprint {
	var builder blueprint.Builder
	for _, path := range tagged {
		text, _ := os.ReadFile(filepath.Join(root.Lake, path)) // the next scan notices one that has gone
		builder.AddLean(string(text))
	}
	builder.AddFolder(root.Repo, root.Folder())
	return builder.Build()
}

func (c *blueprintCache) get() blueprint.Blueprint {
	c.mu.Lock()
	load := c.load
	c.mu.Unlock()
	if load == nil {
		return nil
	}
	return load()
}

// planned returns what the blueprint says of the hole's declaration.
func (o *Hole) planned() blueprint.Entry { return o.file.workspace.blueprint.get()[o.info.Declaration] }

// followBlueprint orders a file's goals as the blueprint does: each needs the open goals that
// it is meant to use, and those that are not ready go last. The caller holds p.indexing.
func (p *Project) followBlueprint(f *File, view *node.File) {
	plan := p.blueprint.get()
	if len(plan) == 0 {
		return
	}
	for i, goal := range view.Goals {
		declaration := f.holes[goal.Task][0].Declaration
		if plan[declaration].NotReady {
			view.Goals[i].Band++
		}
		for _, need := range p.openUses(plan, declaration) {
			if view.Needs == nil {
				view.Needs = map[crdt.Task][]crdt.Task{}
			}
			if !slices.Contains(view.Needs[goal.Task], need) {
				view.Needs[goal.Task] = append(view.Needs[goal.Task], need)
			}
		}
	}
}

// openUses lists the goals that a declaration is meant to use, also by way of finished declarations.
func (p *Project) openUses(plan blueprint.Blueprint, declaration string) (tasks []crdt.Task) {
	seen := map[string]bool{declaration: true}
	for todo := slices.Clone(plan[declaration].Uses); len(todo) > 0 && len(tasks) < blueprint.MaxUses; todo = todo[1:] {
		used := todo[0]
		if seen[used] {
			continue
		}
		seen[used] = true
		if f := p.byDeclaration[used]; f != nil {
			tasks = append(tasks, f.goalsIn(used)...)
		} else {
			todo = append(todo, plan[used].Uses...)
		}
	}
	return tasks
}
