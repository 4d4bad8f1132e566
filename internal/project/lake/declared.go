package lake

import (
	"context"

	"github.com/qedmesh/qedmesh/verify/worker"
)

// Declared is Lean's Qedmesh.Goals.Declared: a file's declarations other than axioms, named as in goals' ids.
type Declared struct {
	Complete   []string `json:"complete"`
	Incomplete []string `json:"incomplete"` // with a sorry or an error
	Resting    []string `json:"resting"`    // on a sorry in another declaration
	Examples   []string `json:"examples"`   // the source of each
	Compiles   bool     `json:"compiles"`
}

// Declared has Lean elaborate a file, with holes or without, given by its slash-separated
// path from the repository's root. A file that is gone compiles, and declares nothing.
func (p *Workspace) Declared(ctx context.Context, path string) (declared Declared, err error) {
	t, err := p.snapshot(ctx)
	if err != nil {
		return declared, err
	}
	s := t.sources[p.root.lakePath(path)]
	if s == nil {
		return Declared{Compiles: true}, nil
	}
	f, err := p.newFile(t, s)
	if err != nil {
		return declared, err
	}
	w, setup, err := f.acquire(ctx, worker.Elaborator)
	if err != nil {
		return declared, err
	}
	defer w.Release()
	_, err = w.Call(ctx, worker.OpDeclared, setup.Source(s.path, string(f.raw)), &declared, readLimits)
	return declared, err
}
