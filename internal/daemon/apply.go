package daemon

import (
	"cmp"
	"context"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
)

// maxChoices bounds the proofs tried for one goal, since each round builds.
const maxChoices = 3

// heldProofs is the proofs that a node could write into a working tree.
type heldProofs struct {
	Choices [][]project.Proof // for each goal, best first
	LeftOut []project.Omission
}

// Plan works out the patch that puts the node's proofs into the working tree. It
// judges each proof in its place and builds the patch, and writes nothing there.
// With options.Goals, it takes only those. It fails if the tree changes meanwhile.
func Plan(ctx context.Context, options Options) (project.Patch, error) {
	files, err := options.userFiles()
	if err != nil {
		return project.Patch{}, err
	}
	return plan(ctx, options, files, stateOf(files))
}

// userFiles returns the working tree that the options point at.
func (o Options) userFiles() (tree, error) {
	data, dir, err := o.whereabouts()
	if err != nil {
		return tree{}, err
	}
	return o.workingTree(data, dir)
}

func plan(ctx context.Context, options Options, files tree, start treeState) (patch project.Patch, err error) {
	visit := options
	visit.Workers = 0 // the node need not check what Fill is about to
	var held heldProofs
	err = Visit(ctx, visit, func(ctx context.Context, client *api.Client) (err error) {
		held, err = proofsRoute.Call(ctx, client, api.None{})
		return err
	})
	if err == nil && len(options.Goals) > 0 {
		err = held.keep(options.Goals)
	}
	if err != nil || len(held.Choices) == 0 {
		return project.Patch{LeftOut: held.LeftOut}, err
	}
	err = files.with(ctx, func(goals project.Project) (err error) {
		patch, err = fillBest(ctx, goals, held.Choices)
		return err
	})
	patch.LeftOut = append(held.LeftOut, patch.LeftOut...)
	return patch, cmp.Or(start.verify(), err) // a change is the likely cause of any other error
}

// keep drops the proofs of goals that the patterns do not name.
func (h *heldProofs) keep(patterns []string) error {
	selected, err := repo{}.selection(patterns)
	if err != nil {
		return err
	}
	h.Choices = slices.DeleteFunc(h.Choices, func(proofs []project.Proof) bool { return !selected(proofs[0].Goal.Task) })
	h.LeftOut = slices.DeleteFunc(h.LeftOut, func(omitted project.Omission) bool { return !selected(omitted.Task) })
	if len(h.Choices)+len(h.LeftOut) == 0 {
		return fault.Refusedf("the node has no proof of %q; `qedmesh goals` lists the ids and their states", patterns)
	}
	return nil
}

// fillBest fills each goal with the first of its proofs that is not left out.
func fillBest(ctx context.Context, tree project.Project, choices [][]project.Proof) (project.Patch, error) {
	if err := tree.Scan(ctx, func(node.File) {}); err != nil {
		return project.Patch{}, err
	}
	for {
		firsts := make([]project.Proof, len(choices))
		for i, proofs := range choices {
			firsts[i] = proofs[0]
		}
		patch, err := tree.Fill(ctx, firsts)
		again := false
		for i, proofs := range choices {
			omits := func(o project.Omission) bool { return o.Task == proofs[0].Goal.Task }
			if len(proofs) > 1 && slices.ContainsFunc(patch.LeftOut, omits) {
				choices[i], again = proofs[1:], true
			}
		}
		if err != nil || !again {
			return patch, err
		}
	}
}

func (d *Daemon) proofs(ctx context.Context, _ api.None) (heldProofs, error) {
	var held heldProofs
	choices, err := askFresh(ctx, d, (*node.Node).Choices)
	for _, choice := range choices {
		var proofs []project.Proof
		offers := choice.Proofs[:min(len(choice.Proofs), maxChoices)]
		if choice.Sketch != nil && d.project.unsorry && d.project.settings.Decompose { // only unsorry has a place for one
			offers = []crdt.Candidate{*choice.Sketch}
		}
		for _, offer := range offers {
			source, err := d.store.Blob(offer.Source)
			if err != nil {
				choice.Lost = "its proof cannot be read: " + err.Error()
				continue
			}
			proofs = append(proofs, project.Proof{
				Goal: offer.Subject, Source: source, Agent: offer.Agent, Lane: offer.Lane, Spent: offer.Spent, Retries: offer.Retries, Sketch: choice.Sketch != nil,
			})
		}
		if len(proofs) > 0 {
			held.Choices = append(held.Choices, proofs)
		} else if choice.Lost != "" {
			held.LeftOut = append(held.LeftOut, project.Omission{Task: choice.Task, Reason: choice.Lost})
		}
	}
	return held, err
}
