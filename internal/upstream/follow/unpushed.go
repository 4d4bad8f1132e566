package follow

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
)

// marking is the goals of the user's working tree, with Unpushed set.
type marking struct {
	project.Project
	upstream *Upstream
	warn     func(string)

	mu       sync.Mutex
	head     git.ID
	reported map[string]node.File
}

// MarkUnpushed marks the goals of the working tree that upstream lacks, and marks them
// again when upstream moves. Until upstream has been fetched, it lacks them all.
func MarkUnpushed(goals project.Project, upstream *Upstream, warn func(string)) project.Project {
	return &marking{Project: goals, upstream: upstream, warn: warn, reported: map[string]node.File{}}
}

func (g *marking) Scan(ctx context.Context, report func(node.File)) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	head := g.upstream.latest.Load()
	moved := head != nil && *head != g.head
	if moved {
		g.head = *head
	}
	public := sync.OnceValue(func() Public { return g.findPublic(ctx) })
	pass := func(file node.File) {
		g.reported[file.Path] = file
		if len(file.Goals) == 0 {
			delete(g.reported, file.Path)
		}
		report(file)
	}
	// A file's old goals must not be marked by its new content, so it is read first.
	err := g.Project.Scan(ctx, func(file node.File) { pass(public().Mark(file)) })
	if err != nil {
		g.head = ""
		return err
	}
	if moved {
		for _, path := range slices.Sorted(maps.Keys(g.reported)) {
			if file := public().Mark(g.reported[path]); !slices.Equal(file.Goals, g.reported[path].Goals) {
				pass(file)
			}
		}
	}
	return nil
}

func (g *marking) findPublic(ctx context.Context) Public {
	if g.head == "" {
		return Public{}
	}
	public, err := FindPublic(ctx, g.upstream.Clone, g.head)
	if err != nil && ctx.Err() == nil {
		g.warn(fmt.Sprintf("cannot tell which goals are upstream, so the mesh hears of none that changed: %v", err))
	}
	return public
}
