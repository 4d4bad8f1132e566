package unsorry

import (
	"context"
	"errors"
	"iter"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project/listing"
	"github.com/qedmesh/qedmesh/node"
)

// inputs identifies the state of all that the goals are read from, apart from their contexts.
type inputs struct {
	Goals, Index stamp
	Pin          string
	Recovery     bool
}

// readInputs returns the inputs as they are now, and whether they have settled, as stampFolder defines that.
func (p *Project) readInputs() (_ inputs, settled bool, _ error) {
	goals, goalsSettled, goalsErr := stampFolder(p.root, goalsDir)
	index, indexSettled, indexErr := stampFolder(p.root, indexDir)
	now := inputs{Goals: goals, Index: index, Pin: pinnedToolchain(p.root), Recovery: p.options.Settings.Recovery}
	return now, goalsSettled && indexSettled, errors.Join(goalsErr, indexErr)
}

// basis is what a saved listing of the goals was made from.
type basis struct {
	Inputs  inputs
	Project crdt.Hash
	Modules map[string]crdt.Hash
	Proved  []crdt.Task
}

func (b basis) contexts(root string) *contexts {
	return &contexts{root: root, project: b.Project, modules: b.Modules}
}

// loadListing returns the saved listing, if nothing has changed since it was made.
func (p *Project) loadListing(now inputs) (saved basis, files iter.Seq[node.File], ok bool) {
	files, ok = listing.Load(p.options.Lake.Data, func(found basis) bool {
		saved = found
		return found.Inputs == now && found.contexts(p.root).current()
	})
	return saved, files, ok
}

// read visits every file. It returns the contexts that they depend on, or nil if the next scan must read them again.
func (p *Project) read(ctx context.Context, now inputs, settled bool, visit func(node.File)) (*contexts, error) {
	if saved, files, ok := p.loadListing(now); ok {
		for file := range files {
			visit(file)
		}
		return saved.contexts(p.root), nil
	}
	catalog, err := readCatalog(ctx, p.root)
	if err != nil {
		return nil, err
	}
	contexts := newContexts(p.root)
	var files []node.File
	err = catalog.files(ctx, now.Pin, contexts, now.Recovery, func(file node.File) {
		files = append(files, file)
		visit(file)
	})
	if err != nil || catalog.unreadable {
		return nil, err
	}
	if settled {
		listing.Save(p.options.Lake.Data, basis{now, contexts.project, contexts.modules, catalog.proved()}, files)
	}
	return contexts, nil
}
