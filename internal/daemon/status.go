package daemon

import (
	"context"
	"errors"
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
	Caps      []donor.Setting `json:"caps,omitempty"`     // that hold a running node back in any way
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

// Recovery is what the store held after a run that was killed, or lost power.
type Recovery struct {
	Records int  `json:"records"`
	Proofs  int  `json:"proofs"`  // that our judge had accepted
	Damaged bool `json:"damaged"` // and it had to be rebuilt
}

// noteRecovery reports what a crash or damage has left of the store.
func (d *Daemon) noteRecovery(saved crdt.Snapshot) error {
	damaged, err := d.reportDamage()
	if err != nil || !d.control.crashed {
		return err
	}
	accepted := map[crdt.Hash]bool{}
	for _, verdict := range saved.Verdicts {
		accepted[verdict.Candidate] = verdict.Finding.Accepted()
	}
	found := &Recovery{Damaged: damaged}
	for _, record := range slices.Concat(saved.Records, saved.Withheld) {
		if found.Records++; record.Kind == crdt.KindCandidate && accepted[record.ID] {
			found.Proofs++
		}
	}
	d.control.recovered = found
	return nil
}

// freshStatus counts no goal as proved that an edit has touched, however recently.
func (d *Daemon) freshStatus(ctx context.Context, none api.None) (Status, error) {
	if !d.visiting { // a visitor reads the project in any case
		d.noteOutdated()
	}
	return d.status(ctx, none)
}

func (d *Daemon) status(ctx context.Context, _ api.None) (status Status, err error) {
	status = Status{Running: !d.visiting, Project: d.project.dir, Data: d.home.dir, Recovered: d.control.recovered, Mesh: d.mesh.status()}
	if f := &d.follow; f.checkout != nil {
		status.Upstream = &Upstream{URL: git.Redact(f.upstream.URL), Branch: f.upstream.Branch, Head: f.checkout.Head()}
	}
	if d.visiting {
		status.Status, err = askFresh(ctx, d, (*node.Node).Status)
		status.Reasons = []string{"the node is not running; start it with `qedmesh run`"}
		return status, errors.Join(err, d.caps.notePause(&status.Status))
	}
	status.Status, err = ask(ctx, d, (*node.Node).Status)
	status.Caps, status.Usage = d.caps.warden.InForce(), d.caps.usage()
	return status, err
}
