package daemon

import (
	"context"
	"errors"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify/result"
)

// The routes that hand the node's proofs to a command.
const (
	// ProofsRoute returns the proofs that could be written into a working tree.
	ProofsRoute api.Route[api.None, Proofs] = "proofs"
	// ExportRoute returns the leading proofs of the goals that match some globs, or of all if there are none.
	ExportRoute api.Route[[]string, []SignedProof] = "export"
)

// maxChoices is how many proofs are tried for one goal, since each round needs a build.
const maxChoices = 3

// Proofs is the proofs that a node could write into a working tree.
type Proofs struct {
	Choices [][]project.Proof // for each goal, best first
	LeftOut []project.Omission
	// Reductions are the proofs of reduced goals, and RestsOn the open lemmas of each.
	Reductions []project.Proof
	RestsOn    map[crdt.Task][]crdt.Task
}

func (d *Daemon) proofs(ctx context.Context, _ api.None) (Proofs, error) {
	found := Proofs{RestsOn: map[crdt.Task][]crdt.Task{}}
	choices, err := askFresh(ctx, d, (*node.Node).Choices)
	for _, choice := range choices {
		var proofs []project.Proof
		offers := choice.Proofs[:min(len(choice.Proofs), maxChoices)]
		if choice.Sketch != nil && d.repo.Traits().WritesSplits {
			offers = []crdt.Candidate{*choice.Sketch}
		}
		reduced := len(offers) == 0 && choice.Reduction != nil
		if reduced {
			offers = []crdt.Candidate{*choice.Reduction}
		}
		for _, offer := range offers {
			source, err := d.store.Blob(offer.Source)
			if err != nil {
				choice.Lost = "its proof cannot be read: " + err.Error()
				continue
			}
			proofs = append(proofs, project.Proof{
				Goal: offer.Subject, Source: source, Agent: offer.Agent, Lane: offer.Lane, Spent: offer.Spent, Retries: offer.Retries,
				Sketch: choice.Sketch != nil && !reduced, Reduced: reduced,
			})
		}
		switch {
		case len(proofs) > 0 && reduced:
			found.Reductions, found.RestsOn[choice.Task] = append(found.Reductions, proofs[0]), choice.RestsOn
		case len(proofs) > 0:
			found.Choices = append(found.Choices, proofs)
		case choice.Lost != "":
			found.LeftOut = append(found.LeftOut, project.Omission{Task: choice.Task, Reason: choice.Lost})
		}
	}
	return found, err
}

// SignedProof is a proof to export, with its signed record.
type SignedProof struct {
	result.Proof
	Signed []byte // its record
}

// export answers ExportRoute, after calling prepare.
func (d *Daemon) export(ctx context.Context, globs []string, prepare func(context.Context) error) ([]SignedProof, error) {
	selected, err := d.repo.Select(globs)
	if err == nil {
		err = prepare(ctx)
	}
	if err != nil {
		return nil, err
	}
	var offers []crdt.Candidate
	proofs, err := ask(ctx, d, func(n *node.Node) (proofs []SignedProof) {
		key := n.Status().Key
		for _, leader := range n.Proofs() {
			// A proof that uses another goal's proof cannot be checked by itself.
			if story, _ := n.Story(leader.Subject.Task); selected(story.ID) && !leader.Leaning {
				proof := result.Proof{File: story.File, Statement: story.Statement, Verifier: key}
				for _, said := range leader.Verifications {
					if said.Author != key {
						proof.Peers = append(proof.Peers, result.Opinion{Author: said.Author, Verification: said.Body})
					}
				}
				proofs, offers = append(proofs, SignedProof{proof, n.Record(leader.ID).Bytes()}), append(offers, leader.Candidate)
			}
		}
		return proofs
	})
	for i := 0; i < len(proofs) && err == nil; i++ {
		proofs[i].Source, err = d.store.Blob(offers[i].Source)
		if err == nil {
			proofs[i].Certificate, err = d.store.Blob(offers[i].Certificate)
		}
	}
	return proofs, err
}

// ForgetRoute returns the goals that have left the project and whose proofs the node keeps, and may remove those.
const ForgetRoute api.Route[ForgetRequest, []crdt.Task] = "forget"

// ForgetRequest chooses which of those goals to list or remove.
type ForgetRequest struct {
	Goals  []string `json:"goals"` // globs; none means all
	Remove bool     `json:"remove"`
}

func (d *Daemon) forget(ctx context.Context, request ForgetRequest) ([]crdt.Task, error) {
	// Unlike a question, this must not use an old scan while the node is paused.
	if err := d.caps.unlessPaused(ctx, d.rescan); err != nil {
		return nil, err
	}
	tasks, err := ask(ctx, d, (*node.Node).Leftovers)
	if err == nil {
		tasks, err = d.keepNamed(tasks, request.Goals)
	}
	switch {
	case err != nil || !request.Remove:
		return tasks, err
	case len(tasks) == 0 && len(request.Goals) > 0:
		return nil, fault.Refusedf("no proof is kept of such a goal that has left the project; `qedmesh forget` lists those that are")
	}
	problems, err := ask(ctx, d, (*node.Node).Problems)
	if err != nil {
		return nil, err
	} else if len(problems) > 0 && len(request.Goals) == 0 {
		return nil, fault.Refusedf("%v; its goals may only seem to have left, so mend it first, or name the goals to forget", problems[0])
	}
	d.post(node.Forget{Tasks: tasks})
	return ask(ctx, d, func(*node.Node) []crdt.Task { return tasks }) // by when they are off the disk
}

// keepNamed returns those of some goals that have no place any more which GOALs or globs name.
func (d *Daemon) keepNamed(tasks []crdt.Task, goals []string) ([]crdt.Task, error) {
	holes := make([]project.Located, len(tasks))
	for i, task := range tasks {
		holes[i].Task, holes[i].Declaration = task, project.DeclarationOf(task)
	}
	named := map[crdt.Task]bool{}
	for _, goal := range goals {
		matches, err := project.GoalName{Text: goal}.Match(holes)
		if err != nil && !errors.Is(err, project.ErrUnknownGoal) {
			return nil, err
		}
		for _, match := range matches {
			named[match.Task] = true
		}
	}
	selected, err := d.repo.Select(goals)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(append([]crdt.Task{}, tasks...), func(task crdt.Task) bool { return !named[task] && !selected(task) }), nil
}
