package main

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/qedmesh/qedmesh/bench/must"
	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/crdt/store"
)

// remember gives the user's stopped node so many records, by a hundred authors: for each
// of some goals, a candidate and three verifications. It returns their digest.
func (u user) remember(count int, goal func(int) string) crdt.Hash {
	var signers [100]*crdt.Signer
	for i := range signers {
		seed := crdt.Sum([]byte{byte(i)})
		signers[i] = crdt.NewSigner(ed25519.NewKeyFromSeed(seed[:]), 1)
	}
	var write crdt.Write
	set, start := crdt.NewSet(), crdt.At(time.Now().Add(-time.Hour))
	for i := range count {
		task := crdt.Task(goal(i / 4))
		hash := crdt.Sum([]byte(task))
		var body crdt.Body = crdt.Candidate{Subject: crdt.Subject{Task: task, Binding: hash}, Source: hash, Certificate: hash, Agent: "somebody", Lane: "tactics"}
		if i%4 > 0 {
			body = crdt.Verification{Task: task, Candidate: write.Records[i-i%4].ID, Finding: crdt.Proved, Toolchain: u.lean.Version, Platform: "linux/amd64"}
		}
		record := signers[i%len(signers)].Sign(start+crdt.Time(i), 0, body)
		write.Records = append(write.Records, record)
		set.Add(record)
	}
	disk := must.Get(store.Open(filepath.Join(u.data, "store")))
	must.Do(errors.Join(disk.Apply(write), disk.Close()))
	return set.Digest()
}

// gather has newcomers join a founder that holds some records, and returns what the founder
// and the first of them have cost once all agree. There is no goal, so no Lean hides that.
func (b *bench) gather(ctx context.Context, records, newcomers int) (founded, joined cost) {
	project := b.unsorryProject(0)
	first := b.newUser(project)
	digest := first.remember(records, func(i int) string { return fmt.Sprint("Some.Module:theorem_", i) })
	agrees := func(now status) bool { return now.Digest == digest }
	founder := first.start(ctx, "run", "--max-rate", "off", "--listen", loopback) // the default cap would set the pace
	defer founder.stop()
	founder.await(ctx, agrees)
	invite := first.invite(ctx)
	guests := make([]*running, newcomers)
	for i := range guests {
		guests[i] = b.newUser(project).start(ctx, "run", "--max-rate", "off", "--invite", invite)
		defer guests[i].stop()
		guests[i].await(ctx, agrees)
	}
	founder.await(ctx, func(now status) bool { return len(now.Members) == newcomers })
	return costSoFar(founder.cmd), costSoFar(guests[0].cmd)
}

func (b *bench) manyRecords(ctx context.Context) {
	const usual = 10_000
	served, taken := b.gather(ctx, usual, 1)
	servedTenfold, takenTenfold := b.gather(ctx, 10*usual, 1)
	b.add(growth(fmt.Sprintf("Taking in %d records from a peer", 10*usual), taken, takenTenfold),
		growth("Starting with them, and serving them", served, servedTenfold))
}

func (b *bench) manyPeers(ctx context.Context) {
	const usual, records = 4, 1000
	founder, _ := b.gather(ctx, records, usual)
	tenfold, _ := b.gather(ctx, records, 10*usual)
	b.add(growth(fmt.Sprintf("A node that %d peers join, each for its %d records", 10*usual, records), founder, tenfold))
	b.simulatedPeers(ctx)
}

// simulatedPeers shares a simulation's cost among its nodes, to see what choosing and
// claiming cost in a mesh too large for one machine. The program's own cost is taken off
// first, since ten times the nodes would seem to make it a tenth.
func (b *bench) simulatedPeers(ctx context.Context) {
	const usual, goals = 25, 500
	simulate := func(nodes, goals int) cost {
		resetPeakMemory()
		_, all := finish(b.command(ctx, b.scratch, b.qedmesh, "sim", "--nodes", fmt.Sprint(nodes), "--goals", fmt.Sprint(goals)))
		return all
	}
	program := simulate(1, 1)
	each := func(nodes int) cost {
		all := simulate(nodes, goals)
		return cost{cpu: (all.cpu - program.cpu) / time.Duration(nodes), memory: (all.memory - program.memory) / int64(nodes)}
	}
	b.add(growth(fmt.Sprintf("A simulated node among %d, over %d goals", 10*usual, goals), each(usual), each(10*usual)))
}
