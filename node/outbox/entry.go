package outbox

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/qedmesh/qedmesh/crdt"
)

// Proof is a candidate that the node's own judge has accepted in place.
type Proof struct {
	Goal      crdt.Subject
	File      string
	Candidate crdt.Hash
	Source    crdt.Hash
	Agent     string // who found it
	Lane      string
	Spent     time.Duration
	Retries   uint8
}

// SplitSuffix ends the File of a Proof that splits its goal, and does not prove it.
const SplitSuffix = ".split"

// ReducedSuffix ends the File and the task of a Proof that rests on lemmas which are still open.
const ReducedSuffix = "#reduced"

// Repairs is the File of every Proof that mends a broken one, so that they share a pull request.
const Repairs = "#repairs"

// Reduces returns the goal that the proof is of, and whether it rests on open lemmas.
func (p Proof) Reduces() (goal crdt.Subject, reduced bool) {
	task, reduced := strings.CutSuffix(string(p.Goal.Task), ReducedSuffix)
	return crdt.Subject{Task: crdt.Task(task), Binding: p.Goal.Binding}, reduced
}

func (p Proof) isSplit() bool { return strings.HasSuffix(p.File, SplitSuffix) }

// Phase is how far a pull request of ours has come.
type Phase string

// The phases.
const (
	Pending Phase = "pending" // built, and not yet opened
	// DispatchUnknown is stored before the call that opens the pull request, and
	// lasts until the forge says whether it exists.
	DispatchUnknown Phase = "dispatch_unknown"
	Opened          Phase = "open"
	Declined        Phase = "declined" // somebody else closed it
	Finished        Phase = "finished" // only its branch is left to delete
)

// Entry is one pull request of ours. Its branch is its identity: a forge opens
// at most one pull request for a branch, so a repeated call cannot make two.
type Entry struct {
	Branch string
	Phase  Phase
	Proofs []Proof // all with one File

	Title, Body string
	Base        string   // the upstream commit that it was built on
	Commits     []string // those we have made for the branch, newest last
	Pushed      bool     // the newest is on the branch
	Outdated    bool     // the forge has an older title or body

	Number int
	URL    string
	// Closing is why we mean to close it. It tells our own closing from a maintainer's.
	Closing string

	CI        CI
	PushedAt  crdt.Time
	Refreshes int // pushes made because CI was red
	Reviewed  bool
	Problem   string // what a person should know
}

// Commit returns the newest commit.
func (e Entry) Commit() string { return e.Commits[len(e.Commits)-1] }

// Tasks returns the goals that it proves.
func (e Entry) Tasks() []crdt.Task {
	tasks := make([]crdt.Task, len(e.Proofs))
	for i, proof := range e.Proofs {
		tasks[i] = proof.Goal.Task
	}
	return tasks
}

func (e Entry) file() string { return e.Proofs[0].File }

func (e Entry) live() bool { return e.Phase != Declined && e.Phase != Finished }

// name is how a message refers to the pull request.
func (e Entry) name() string { return Pull{Number: e.Number, Branch: e.Branch}.Name() }

func (e Entry) made(commit string) bool { return slices.Contains(e.Commits, commit) }

const stateVersion = 1

// State is what an outbox keeps on disk. Proofs that only wait are not part of
// it: they follow from the node's durable records.
type State struct {
	Version int
	Entries []Entry
	// Limited is when the forge's rate limit ends.
	Limited crdt.Time
}

// Encode returns the state as it is stored: CBOR, and then its CRC-32.
func (s State) Encode() ([]byte, error) {
	data, err := cbor.Marshal(s)
	return withChecksum(data), err
}

func withChecksum(data []byte) []byte {
	return binary.BigEndian.AppendUint32(slices.Clip(data), crc32.ChecksumIEEE(data))
}

// DecodeState reads what Encode wrote. The first release wrote no checksum.
func DecodeState(data []byte) (State, error) {
	var state State
	rest, err := cbor.UnmarshalFirst(data, &state)
	if len(rest) > 0 && !slices.Equal(data, withChecksum(data[:len(data)-len(rest)])) {
		return State{}, errors.New("the outbox is damaged")
	}
	if state.Version > stateVersion {
		return State{}, fmt.Errorf("the outbox has format %d, and this qedmesh reads format %d: upgrade qedmesh", state.Version, stateVersion)
	} else if err != nil {
		return State{}, fmt.Errorf("read the outbox: %w", err)
	}
	for _, entry := range state.Entries {
		if len(entry.Proofs) == 0 || len(entry.Commits) == 0 {
			return State{}, fmt.Errorf("read the outbox: the entry for branch %q is incomplete", entry.Branch)
		}
	}
	return state, nil
}
