package unsorry

import (
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// The folders of an unsorry repository.
const (
	goalsDir   = "goals"
	indexDir   = "library/index"
	modulesDir = "library/Unsorry"
	runsDir    = "proof-runs"
	splitsDir  = "decompositions"
)

const (
	recordExt = ".aisp"
	leanExt   = ".lean"
)

// firstPart ends the id of a split goal's first part.
const firstPart = "-s1"

// A run record's name holds a goal's id and an agent's, and must fit a file system's 255 bytes.
const (
	maxIDBytes    = 140
	maxAgentBytes = 64
)

// IsID reports whether text may name a goal or an agent. An id holds no slash
// or dot and starts with no hyphen, so it is safe in a path and in git's arguments.
func IsID(text string) bool {
	foreign := func(r rune) bool { return r != '-' && (r < 'a' || r > 'z') && (r < '0' || r > '9') }
	return text != "" && len(text) <= maxIDBytes && text[0] != '-' && !strings.ContainsFunc(text, foreign)
}

func recordPath(goal crdt.Task) string { return goalsDir + "/" + string(goal) + recordExt }
func leanPath(goal crdt.Task) string   { return goalsDir + "/" + string(goal) + leanExt }
func indexPath(sha string) string      { return indexDir + "/" + sha + recordExt }
func modulePath(stem string) string    { return modulesDir + "/" + stem + leanExt }

// moduleStem returns the last part of the name of the module that proves goal.
func moduleStem(goal crdt.Task) string {
	var stem strings.Builder
	for part := range strings.FieldsFuncSeq(string(goal), func(r rune) bool { return r == '-' }) {
		stem.WriteString(strings.ToUpper(part[:1]) + part[1:])
	}
	return stem.String()
}

// unixText returns a file's text as it would be had it been saved on Unix.
func unixText(content []byte) string { return worker.Normalize(string(content)) }
