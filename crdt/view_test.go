package crdt_test

import (
	"bytes"
	"crypto/ed25519"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/qedmesh/qedmesh/crdt"
)

func viewAuthor(number byte) *crdt.Signer {
	return crdt.NewSigner(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{number}, ed25519.SeedSize)), 1)
}

// shown returns all that a view of the records shows, task by task.
func shown(view *crdt.View) map[crdt.Task][]*crdt.Record {
	all := map[crdt.Task][]*crdt.Record{}
	for _, task := range view.Tasks() {
		all[task] = view.Records(task)
	}
	return all
}

func viewOf(records ...*crdt.Record) *crdt.View {
	view := crdt.NewView()
	for _, record := range records {
		view.Add(record)
	}
	return view
}

// clashingRecords draws from so few authors, times and epochs that ties are common.
func clashingRecords() *rapid.Generator[[]*crdt.Record] {
	authors := []*crdt.Signer{viewAuthor(1), viewAuthor(2)}
	task := rapid.SampledFrom([]crdt.Task{"a", "b", "c"})
	return rapid.SliceOfDistinct(rapid.Custom(func(t *rapid.T) *crdt.Record {
		author, at := rapid.SampledFrom(authors).Draw(t, "author"), crdt.Time(rapid.IntRange(1, 3).Draw(t, "time"))
		if rapid.Bool().Draw(t, "claim") {
			return author.Sign(at, 9, crdt.Claim{Epoch: crdt.Epoch(rapid.IntRange(1, 3).Draw(t, "epoch")), Tasks: rapid.SliceOfN(task, 0, 3).Draw(t, "tasks")})
		}
		return author.Sign(at, 0, crdt.Candidate{Subject: crdt.Subject{Task: task.Draw(t, "task")}})
	}), func(r *crdt.Record) crdt.Hash { return r.ID })
}

// Any order, grouping and repetition is some shuffle of the records taken twice.
func TestFoldingIsCommutativeAssociativeAndIdempotent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		records := clashingRecords().Draw(t, "records")
		delivered := rapid.Permutation(slices.Concat(records, records)).Draw(t, "order")
		require.Equal(t, shown(viewOf(records...)), shown(viewOf(delivered...)))
	})
}

func TestARemovedRecordLeavesNoTraceAndEveryChangeIsReported(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		records := clashingRecords().Draw(t, "records")
		view := viewOf(records...)
		for i, record := range records {
			before := shown(view)
			touched := view.Remove(record)
			require.Equal(t, shown(viewOf(records[i+1:]...)), shown(view))
			for _, task := range []crdt.Task{"a", "b", "c"} {
				if !slices.Equal(before[task], view.Records(task)) {
					require.Contains(t, touched, task)
				}
			}
		}
	})
}

// As met in go-ds-crdt #238: A claims, renews and releases while B, cut off, claims.
func TestEveryDeliveryOfAClaimItsRenewalItsReleaseAndARivalGivesOneState(t *testing.T) {
	a, b, goal := viewAuthor(1), viewAuthor(2), []crdt.Task{"g"}
	rival := b.Sign(2, 99, crdt.Claim{Epoch: 1, Tasks: goal})
	records := []*crdt.Record{
		a.Sign(1, 99, crdt.Claim{Epoch: 1, Tasks: goal}), a.Sign(3, 99, crdt.Claim{Epoch: 2, Tasks: goal}), a.Sign(4, 99, crdt.Claim{Epoch: 3}), rival,
	}
	orders := 0
	var deliver func(sent []*crdt.Record)
	deliver = func(sent []*crdt.Record) {
		if !slices.ContainsFunc(records, func(r *crdt.Record) bool { return !slices.Contains(sent, r) }) {
			orders++
			require.Equal(t, []*crdt.Record{rival}, viewOf(sent...).Records("g"))
		}
		for _, next := range records {
			if len(sent) < 7 {
				deliver(append(sent, next))
			}
		}
	}
	deliver(nil)
	require.Equal(t, 24+240+1560+8400, orders, "every sequence of four to seven deliveries that has all four")
}
