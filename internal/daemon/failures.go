package daemon

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/statefile"
	"github.com/qedmesh/qedmesh/node"
)

// failures keeps the latest Failure of each goal, which is too long for the record that peers get.
// It is a cache, so whatever cannot be written or read is only missing.
type failures struct{ dir string }

type savedFailure struct {
	Binding crdt.Hash `json:"binding"`
	Failure
}

func failureOf(result node.Result) Failure {
	return Failure{Cause: result.Cause, Partial: string(result.Partial), Stuck: result.Stuck}
}

func (f failures) path(task crdt.Task) string {
	return filepath.Join(f.dir, crdt.Sum([]byte(task)).String()+".json")
}

// Note saves what an attempt left open, or forgets that if it has settled the goal.
func (f failures) Note(goal crdt.Subject, result node.Result) {
	switch {
	case result.Kind == node.ResultProof || result.Kind == node.ResultRefutation:
		_ = os.Remove(f.path(goal.Task))
	case len(result.Stuck) > 0 && os.MkdirAll(f.dir, 0o700) == nil:
		_ = statefile.Save(f.path(goal.Task), savedFailure{goal.Binding, failureOf(result)})
	}
}

// Load returns the latest failure at the goal as it is now stated.
func (f failures) Load(goal crdt.Subject) (Failure, bool) {
	var saved savedFailure
	if statefile.Load(f.path(goal.Task), &saved) != nil || saved.Binding != goal.Binding {
		return Failure{}, false
	}
	return saved.Failure, true
}

// lessons returns a goal's partial proof as a lesson for a model, if there is one.
func (f failures) lessons(goal crdt.Subject) []node.Lesson {
	failure, _ := f.Load(goal)
	if failure.Partial == "" {
		return nil
	}
	text := "tactics came this far:\n" + failure.Partial + "\nand are stuck at:\n" + strings.Join(failure.Stuck, "\n\n")
	return []node.Lesson{{Lane: node.Tactics, Text: text, Ours: true}}
}
