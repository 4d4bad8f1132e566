package main

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/crdt/store"
)

// remember gives the user's stopped node so many records, by a hundred authors: for each
// of some goals, a candidate and three verifications. It returns their digest.
func (u user) remember(count int, goal func(int) string) (crdt.Hash, error) {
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
	disk, err := store.Open(filepath.Join(u.data, "store"))
	if err != nil {
		return crdt.Hash{}, err
	}
	return set.Digest(), errors.Join(disk.Apply(write), disk.Close())
}

// gather has newcomers join a founder that holds some records, and returns what the founder
// and the first of them have cost once all agree. There is no goal, so no Lean hides that.
func (b *bench) gather(ctx context.Context, records, newcomers int) (founded, joined cost, err error) {
	project, err := b.unsorryProject(0)
	if err != nil {
		return founded, joined, err
	}
	var nodes []*running
	defer func() {
		for _, node := range nodes {
			node.stop()
		}
	}()
	var digest crdt.Hash
	agrees := func(now status) bool { return now.Digest == digest }
	for flags := []string{"--listen", loopback}; len(nodes) <= newcomers; {
		u, err := b.newUser(project)
		if err == nil && len(nodes) == 0 {
			digest, err = u.remember(records, func(i int) string { return fmt.Sprint("Some.Module:theorem_", i) })
		}
		if err != nil {
			return founded, joined, err
		}
		node, err := u.start(ctx, append([]string{"run", "--max-rate", "off"}, flags...)...) // the default cap would set the pace
		if err != nil {
			return founded, joined, err
		}
		nodes = append(nodes, node)
		if err := node.await(ctx, agrees); err != nil {
			return founded, joined, err
		}
		if len(nodes) == 1 {
			invitation, _, err := ask[struct{ Invite string }](ctx, u, "invite")
			if flags = []string{"--invite", invitation.Invite}; err != nil {
				return founded, joined, err
			}
		}
	}
	err = nodes[0].await(ctx, func(now status) bool { return len(now.Members) == newcomers })
	founded, founderErr := nodes[0].used()
	joined, joinerErr := nodes[1].used()
	return founded, joined, errors.Join(err, founderErr, joinerErr)
}

func (b *bench) manyRecords(ctx context.Context) error {
	const usual = 10_000
	var served, taken [2]cost
	for i, records := range []int{usual, 10 * usual} {
		var err error
		if served[i], taken[i], err = b.gather(ctx, records, 1); err != nil {
			return err
		}
	}
	b.add(growth(fmt.Sprintf("Taking in %d records from a peer", 10*usual), taken[0], taken[1]),
		growth("Starting with them, and serving them", served[0], served[1]))
	return nil
}

func (b *bench) manyPeers(ctx context.Context) error {
	const usual, records = 4, 1000
	var founder [2]cost
	for i, peers := range []int{usual, 10 * usual} {
		var err error
		if founder[i], _, err = b.gather(ctx, records, peers); err != nil {
			return err
		}
	}
	b.add(growth(fmt.Sprintf("A node that %d peers join, each for its %d records", 10*usual, records), founder[0], founder[1]))
	return b.simulatedPeers(ctx)
}

// simulatedPeers shares a simulation's cost among its nodes, to see what choosing and
// claiming cost in a mesh too large for one machine. The program's own cost is taken off
// first, since ten times the nodes would seem to make it a tenth.
func (b *bench) simulatedPeers(ctx context.Context) error {
	const usual, goals = 25, 500
	simulate := func(nodes, goals int) (cost, error) {
		shedErr := shedMemory()
		_, all, err := finish(b.command(ctx, b.scratch, b.qedmesh, "sim", "--nodes", fmt.Sprint(nodes), "--goals", fmt.Sprint(goals)))
		return all, errors.Join(shedErr, err)
	}
	program, err := simulate(1, 1)
	if err != nil {
		return err
	}
	var each [2]cost
	for i, nodes := range []int{usual, 10 * usual} {
		all, err := simulate(nodes, goals)
		if err != nil {
			return err
		}
		each[i] = cost{cpu: (all.cpu - program.cpu) / time.Duration(nodes), memory: (all.memory - program.memory) / int64(nodes)}
	}
	b.add(growth(fmt.Sprintf("A simulated node among %d, over %d goals", 10*usual, goals), each[0], each[1]))
	return nil
}
