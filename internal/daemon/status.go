package daemon

import (
	"context"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/donor"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/node"
)

// Status is the node's status, with what only the daemon knows.
type Status struct {
	node.Status
	Running   bool            `json:"running"`
	Project   string          `json:"project"`
	Data      string          `json:"data"`
	Upstream  *Upstream       `json:"upstream,omitempty"` // if the goals are upstream's, and not the working tree's
	Caps      []donor.Setting `json:"caps,omitempty"`     // that limit a running node
	Recovered *Recovery       `json:"recovered,omitempty"`
	Mesh      *MeshStatus     `json:"mesh,omitempty"`
	Usage
}

// Upstream is the commit whose goals the node has.
type Upstream struct {
	URL    string `json:"url"`
	Branch string `json:"branch"`
	Head   git.ID `json:"head"` // empty while the checkout moves
}

// Recovery is what the store had after a run that was killed, or lost power.
type Recovery struct {
	Records int  `json:"records"`
	Proofs  int  `json:"proofs"`  // that our judge had accepted
	Damaged bool `json:"damaged"` // and it had to be rebuilt
}

func recoveryOf(saved crdt.Snapshot, damaged bool) *Recovery {
	accepted := map[crdt.Hash]bool{}
	for _, verdict := range saved.Verdicts {
		accepted[verdict.Candidate] = verdict.Finding.Accepted()
	}
	found := &Recovery{Records: len(saved.Records) + len(saved.Withheld), Damaged: damaged}
	for _, record := range slices.Concat(saved.Records, saved.Withheld) {
		if record.Kind == crdt.KindCandidate && accepted[record.ID] {
			found.Proofs++
		}
	}
	return found
}

// freshStatus returns the status after checking for edits, so that no goal that an edit has touched counts as proved.
// It checks a pause too, since the node hears of its end only at the next sample, and not at all while it starts.
func (d *Daemon) freshStatus(ctx context.Context, none api.None) (Status, error) {
	d.noteOutdated()
	status, err := d.status(ctx, none)
	if err != nil || !status.Paused {
		return status, err
	}
	d.caps.tellNode()
	return d.status(ctx, none)
}

// baseStatus returns the part of the status that needs neither the node nor the caps.
func (d *Daemon) baseStatus() Status {
	status := Status{Project: d.repo.Dir, Data: d.data.Path, Recovered: d.recovered, Mesh: d.mesh.status()}
	if f := &d.follow; f.checkout != nil {
		status.Upstream = &Upstream{URL: git.Redact(f.upstream.URL), Branch: f.upstream.Branch, Head: f.checkout.Head()}
	}
	return status
}

func (d *Daemon) status(ctx context.Context, _ api.None) (status Status, err error) {
	status = d.baseStatus()
	status.Status, err = ask(ctx, d, (*node.Node).Status)
	status.Running, status.Caps, status.Usage = true, d.caps.enforcer.InForce(), d.caps.usage()
	return status, err
}
