package follow

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/statefile"
	"github.com/qedmesh/qedmesh/node"
)

// history tells the goals that upstream proved from those that it deleted,
// renamed or broke. All of them just stop being holes, so it remembers
// which were open, and asks Lean what has become of their declarations.
type history struct {
	path, tree string
	state      historyState
	changed    bool

	read      map[string]bool      // the files reported since the node started
	undecided map[string]node.File // those that lost a goal, and do not compile or prove it from an open lemma
	caughtUp  bool
	announced map[crdt.Task]bool
}

type historyState struct {
	// Open holds each file's goals as keys.
	Open   map[string]map[crdt.Task]bool `json:"open"`
	Merged map[crdt.Task]bool            `json:"merged"`
	// Examples holds the example that each open goal without a name is in.
	Examples map[crdt.Task]example `json:"examples"`
}

// askLean returns what a file declares. If Lean cannot say, the file does not compile.
type askLean func(path string) lake.Declared

func loadHistory(path, tree string) (*history, error) {
	h := &history{
		path: path, tree: tree, read: map[string]bool{}, undecided: map[string]node.File{},
		state: historyState{Open: map[string]map[crdt.Task]bool{}, Merged: map[crdt.Task]bool{}, Examples: map[crdt.Task]example{}},
	}
	return h, statefile.LoadCache(path, &h.state)
}

func (h *history) save() error {
	if !h.changed {
		return nil
	}
	h.changed = false
	return statefile.Save(h.path, h.state)
}

// restart forgets which files were reported, for a project that starts afresh.
func (h *history) restart() { h.read, h.caughtUp = map[string]bool{}, false }

// recorded takes all the goals that a layout records as proved, and returns those not announced yet.
func (h *history) recorded(proved []crdt.Task) (news []crdt.Task) {
	before := h.announced
	h.announced = make(map[crdt.Task]bool, len(proved))
	for _, task := range proved {
		h.announced[task] = true
		if !before[task] {
			news = append(news, task)
		}
	}
	return news
}

// observe takes a file's goals as they are now, and returns those that were just proved.
func (h *history) observe(file node.File, ask askLean) (proved []crdt.Task) {
	h.read[file.Path], h.changed = true, true
	delete(h.undecided, file.Path)
	content, _ := os.ReadFile(filepath.Join(h.tree, file.Path)) // it may be gone
	code := sync.OnceValue(func() code { return codeOf(string(content)) })
	before, now := h.state.Open[file.Path], map[crdt.Task]bool{}
	open := map[string]bool{}     // declarations with a hole
	reworked := map[string]bool{} // with one that they did not have
	for _, goal := range file.Goals {
		name := declarationOf(goal.Task)
		_, known := before[goal.Task]
		now[goal.Task], open[name], reworked[name] = true, true, reworked[name] || !known
		delete(h.state.Merged, goal.Task)
		if name != nameless {
			continue
		}
		if found, ok := code().exampleAt(goal.Line); ok {
			h.state.Examples[goal.Task] = found
		}
	}

	declared := sync.OnceValue(func() lake.Declared {
		if file.Problem != "" {
			return lake.Declared{}
		}
		return ask(file.Path)
	})
	for task := range before {
		name := declarationOf(task)
		switch {
		case now[task]:
			continue
		case reworked[name]:
		// There is no telling until the file compiles, and a proof from an open lemma counts once that is proved.
		case !declared().Compiles, slices.Contains(declared().Resting, name):
			now[task], h.undecided[file.Path] = true, file
			continue
		case slices.Contains(declared().Complete, name),
			slices.Contains(declared().Incomplete, name) && open[name],
			name == nameless && h.state.Examples[task].in(declared().Examples):
			h.state.Merged[task], proved = true, append(proved, task)
		}
		delete(h.state.Examples, task)
	}
	h.state.Open[file.Path] = now
	if len(now) == 0 {
		delete(h.state.Open, file.Path)
	}
	slices.Sort(proved)
	return proved
}

// catchUp returns all that was ever merged, once the first scan is over. That
// scan said nothing of a file whose last hole was filled while the node was off.
func (h *history) catchUp(ask askLean) []crdt.Task {
	if h.caughtUp {
		return nil
	}
	h.caughtUp = true
	for path := range h.state.Open {
		if !h.read[path] {
			h.observe(node.File{Path: path}, ask)
		}
	}
	return slices.Sorted(maps.Keys(h.state.Merged))
}

// moved marks the undecided files for another look, since at a new commit they may compile.
func (h *history) moved() {
	for path := range h.undecided {
		h.read[path] = false
	}
}

// retry looks again at the undecided files that no scan has reported since the checkout moved:
// one that has no hole is not reported when it starts to compile.
func (h *history) retry(ask askLean) (proved []crdt.Task) {
	for _, path := range slices.Sorted(maps.Keys(h.undecided)) {
		if !h.read[path] {
			proved = append(proved, h.observe(h.undecided[path], ask)...)
		}
	}
	return proved
}

// nameless stands in a goal's id for the declaration of a command that declares none.
const nameless = "example"

// declarationOf returns the full name in a goal's id.
func declarationOf(task crdt.Task) string { return goalID.ReplaceAllString(string(task), "$1") }

// goalID matches MODULE:NAME and MODULE:NAME#HOLE. Between « and », a name may hold any character.
var goalID = regexp.MustCompile(`^(?:«[^»]*»|[^:])*:(.*?)(?:#[0-9a-f]{6})?$`)
