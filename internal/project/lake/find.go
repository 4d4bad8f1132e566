package lake

import (
	"context"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// holesRequest is Lean's Qedmesh.Goals.HolesRequest.
type holesRequest struct {
	Version crdt.Hash     `json:"version"`
	Source  worker.Source `json:"source"`
	Project []string      `json:"project"` // the imported modules that are the repository's
	Build   *skimmable    `json:"build"`
}

// skimmable is Lean's Qedmesh.Goals.Build.
type skimmable struct {
	Olean string `json:"olean"`
	Last  int    `json:"last"` // no hole starts after this byte
}

// findHoles has Lean read the file: all of it, or only what the holes need if
// there is a build of it as it stands.
func (f *File) findHoles(ctx context.Context, setup worker.Setup, built *artifact, found *reading) error {
	request := holesRequest{Version: f.version, Source: setup.Source(f.source.path, string(f.raw)), Project: f.projectModules(setup)}
	if built != nil {
		if built.lastSorry == 0 && !mayHoldUnreported(f.text, setup) {
			return nil
		}
		request.Build = &skimmable{built.olean, max(lastHoleBound([]byte(f.text)), afterLine(f.text, built.lastSorry))}
	}
	w, _, err := f.acquire(ctx, worker.Elaborator)
	if err != nil {
		return err
	}
	defer w.Release()
	_, err = w.Call(ctx, worker.OpHoles, request, found, readLimits)
	for i, h := range found.Holes {
		found.Holes[i].Digest = crdt.Sum([]byte(h.Digest)).String() // Lean sends all that is to be digested
	}
	return err
}

// projectModules lists the imported modules that are the repository's.
func (f *File) projectModules(setup worker.Setup) []string {
	modules := []string{}
	for module := range setup.ImportArts.Modules() {
		if f.tree.owns(module) {
			modules = append(modules, module)
		}
	}
	return modules
}
