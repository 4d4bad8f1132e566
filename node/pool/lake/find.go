package lake

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// findRequest is the body of holes, and with its last two fields, of skim.
type findRequest struct {
	Project []string       `json:"project"` // the imported modules that are the repository's
	Source  *worker.Source `json:"source,omitempty"`
	Last    int            `json:"last"`
}

// findHoles skims a file that has been built, and else reads all of it, for its errors.
func (f *File) findHoles(ctx context.Context, setup worker.Setup, found *reading) (err error) {
	request := findRequest{Project: []string{}}
	for module := range setup.ImportArts {
		if len(f.tree.bySuffix[sourcePath(module)]) > 0 {
			request.Project = append(request.Project, module)
		}
	}
	if f.wasBuilt(setup.Name) {
		found.Holes, err = f.skim(ctx, request)
	}
	if found.Holes == nil && err == nil {
		err = f.readInFull(ctx, request, found)
	}
	for i, h := range found.Holes {
		found.Holes[i].Digest = crdt.Sum([]byte(h.Digest)).String() // Lean sends all that is to be digested
	}
	return err
}

// wasBuilt reports whether the file has compiled since its last edit.
func (f *File) wasBuilt(module string) bool {
	olean := strings.TrimSuffix(sourcePath(module), ".lean") + ".olean"
	info, err := os.Stat(filepath.Join(f.project.root.Lake, ".lake", "build", "lib", "lean", olean))
	return err == nil && info.ModTime().After(f.source.modified)
}

// skim returns nil if the file has to be read in full after all.
func (f *File) skim(ctx context.Context, request findRequest) (holes []hole, err error) {
	request.Last = lastHoleBound([]byte(f.text))
	err = f.withImports(ctx, f.source, func(imports worker.Imports) error {
		w, err := f.project.workers.Acquire(ctx, worker.Elaborator, imports, f.Path)
		if err != nil {
			return err
		}
		defer w.Release()
		request.Source = new(imports.Setup.Source(f.source.path, string(f.raw)))
		_, err = w.Call(ctx, worker.OpSkim, request, &holes, readLimits)
		return err
	})
	return holes, err
}

func (f *File) readInFull(ctx context.Context, request findRequest, found *reading) error {
	w, err := f.open(ctx, worker.Elaborator)
	if err != nil {
		return err
	}
	defer w.Release()
	_, err = w.Call(ctx, worker.OpHoles, request, found, readLimits)
	return err
}
