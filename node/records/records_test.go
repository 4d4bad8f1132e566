package records_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/testkit/parts"
)

func TestFailuresLeaveRoomForProofs(t *testing.T) {
	k, authors := parts.New("self"), []string{"a", "b", "c", "d", "e", "f"}
	hear := func(author string, body crdt.Body) bool {
		record := parts.Signer(author).Sign(k.Now, 0, body)
		k.Store.Authors.Trust(record.Author)
		return k.Store.MakeRoom(record, k.Links.Connected) && k.Store.Add(record)
	}
	for i := range 120 {
		hear(authors[i/20], crdt.Failure{Subject: crdt.Subject{Task: crdt.Task(fmt.Sprint(i))}})
	}
	require.NotZero(t, k.Store.Shared.Len())
	for _, author := range authors {
		require.True(t, hear(author, crdt.Candidate{Subject: crdt.Subject{Task: "g"}}))
	}
}

func TestOnlyTheFirstSoundProofEarnsTrust(t *testing.T) {
	k := parts.New("self")
	g := k.Goal("g")
	known := func(author string, finding crdt.Finding) bool {
		return k.Store.Authors.Known(k.Proof(author, g, finding).Author)
	}
	require.Equal(t, []bool{false, true, false}, []bool{known("liar", crdt.BadCertificate), known("first", crdt.Proved), known("copier", crdt.Proved)})
	k.Store.FinishWrite()
	require.Equal(t, []crdt.Hash{crdt.Sum([]byte("liar"))}, k.Out.Write.DropBlobs)
}
