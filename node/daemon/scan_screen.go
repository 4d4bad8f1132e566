package daemon

import (
	"context"
	"fmt"
	"slices"

	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/fault"
	"github.com/qedmesh/qedmesh/node/repository"
)

// screen stands between one scan of the working tree and the node. It marks the goals
// that git ignores, and lets none through if the folder now holds another repository.
type screen struct {
	d       *Daemon
	checked bool
	foreign bool
	ignored repository.Ignored
	unknown bool // git could not say what it ignores
}

func (s *screen) pass(ctx context.Context, file node.File) node.File {
	d := s.d
	if len(file.Goals) == 0 || d.mesh.kind == node.Alone || d.follow.pool != nil {
		return file
	}
	if !s.checked { // only now, so that the answers are no older than the files
		s.check(ctx)
	}
	if s.foreign {
		return node.File{Path: file.Path}
	}
	if s.unknown || s.ignored.Has(file.Path) {
		file.Goals = slices.Clone(file.Goals)
		for i := range file.Goals {
			file.Goals[i].Ignored = true
		}
	}
	return file
}

func (s *screen) check(ctx context.Context) {
	d := s.d
	s.checked, s.foreign = true, !d.home.owner.Matches(ctx, d.project.root)
	if s.foreign {
		select {
		case d.home.replaced <- fault.Usagef("%s now holds another repository, so the node has stopped: start it again", d.project.root):
		default:
		}
		return
	}
	if d.mesh.kind != node.Private { // an open mesh hears only of what is upstream
		return
	}
	var err error
	s.ignored, err = repository.ListIgnored(ctx, d.project.root)
	if s.unknown = err != nil; s.unknown && ctx.Err() == nil {
		d.warn(fmt.Sprintf("cannot tell which files git ignores, so the mesh hears of no goal that changed: %v", err))
	}
}
