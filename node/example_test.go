package node_test

import (
	"fmt"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/sim/forgemodel"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/outbox"
	"github.com/qedmesh/qedmesh/verify"
)

// One goal goes from its hole to its merge. The example is the driver, and so
// stands in for Lean, the network, GitHub and the clock.
func Example() {
	now := crdt.At(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))
	start := func(agent string) *node.Node {
		return node.New(node.Config{
			Signer: signerNamed(agent), Agent: agent, Mesh: node.Private,
			Lane: node.TacticLane(time.Second), Workers: 1, Quota: node.DefaultQuota,
		}, crdt.Snapshot{})
	}
	ada, bob := start("ada"), start("bob")
	goal := node.Goal{Subject: crdt.Subject{Task: "Sums:swap"}, File: "Sums.lean", Statement: "a + b = b + a"}
	file := node.FileRead{Path: goal.File, Goals: []node.Goal{goal}}
	show := func(when string) {
		fmt.Printf("%-10s ada: %-10s bob: %s\n", when, ada.Goals()[0].State, bob.Goals()[0].State)
	}

	// Ada reads the file, claims its goal and asks for an attempt. Bob hears her claim, and waits.
	ours := ada.Step(now, file, node.ProjectRead{})
	bob.Step(now, node.Heard{Records: ours.Publish}, file, node.ProjectRead{})
	show("found")

	// The attempt finds a proof, which she signs and publishes. Her word is not enough for Bob.
	ours = ada.Step(now, node.Attempted{
		Job: ours.Start[0].ID, Outcome: node.Found, SourceHash: crdt.Sum([]byte("omega")), CertificateHash: crdt.Sum([]byte("its declarations")),
	})
	theirs := bob.Step(now, node.Heard{Records: ours.Publish})
	show("attempted")

	// He fetches it, has his judge replay the certificate, and then tries the source in its place.
	accept := verify.Verdict{Outcome: verify.Accept}
	theirs = bob.Step(now, node.Fetched{Job: theirs.Start[0].ID, OK: true})
	theirs = bob.Step(now, node.Checked{Job: theirs.Start[0].ID, Verdict: accept})
	show("judged")
	bob.Step(now, node.Checked{Job: theirs.Start[0].ID, Verdict: accept})
	show("placed")

	// Ada's outbox calls the forge until it shows her pull request.
	forge := forgemodel.New()
	box := outbox.Config{Caps: outbox.Caps{Open: -1, Runs: -1, Own: -1}, GroupSize: 1, Poll: time.Minute}
	for ours = ada.Step(now, node.StartSubmitting{Outbox: box}); ada.Goals()[0].State != node.Submitted; {
		if call := ours.Forge.Call; call != nil {
			ours = ada.Step(now, node.ForgeAnswered(forge.Do(now, "ada", *call)))
		} else {
			now = ours.Wake
			ours = ada.Step(now, node.Tick{})
		}
		bob.Step(now, node.Heard{Records: ours.Publish})
	}
	show("submitted")

	// Upstream merges it, and each of them sees that for itself.
	merged := node.GoalsMerged{Tasks: []crdt.Task{goal.Task}}
	ada.Step(now, merged)
	bob.Step(now, merged)
	show("merged")

	// Output:
	// found      ada: claimed    bob: claimed
	// attempted  ada: proved     bob: open
	// judged     ada: proved     bob: certified
	// placed     ada: proved     bob: proved
	// submitted  ada: submitted  bob: submitted
	// merged     ada: merged     bob: merged
}
