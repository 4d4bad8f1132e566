package follow

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/statefile"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// history tells the goals that upstream proved from those that it deleted,
// renamed or broke. All of them just stop being holes, so it has to remember.
type history struct {
	path, tree string
	state      historyState
	changed    bool

	read      map[string]bool // the files reported since the node started
	caughtUp  bool
	announced map[crdt.Task]bool
}

type historyState struct {
	// Open holds each file's goals, and whether the file spelt out their declarations' names.
	Open   map[string]map[crdt.Task]bool `json:"open"`
	Merged map[crdt.Task]bool            `json:"merged"`
	// Nameless counts those files' examples and instances, whose deletion no name shows.
	Nameless map[string]int `json:"nameless"`
}

func loadHistory(path, tree string) (*history, error) {
	h := &history{
		path: path, tree: tree, read: map[string]bool{},
		state: historyState{Open: map[string]map[crdt.Task]bool{}, Merged: map[crdt.Task]bool{}, Nameless: map[string]int{}},
	}
	return h, statefile.Load(path, &h.state)
}

func (h *history) save() error {
	if !h.changed {
		return nil
	}
	h.changed = false
	return statefile.Save(h.path, h.state)
}

// restart forgets which files were reported, for a pool that starts afresh.
func (h *history) restart() { h.read, h.caughtUp = map[string]bool{}, false }

// recorded takes all that a layout records as proved, and returns what is news.
func (h *history) recorded(proved []crdt.Task) (news []crdt.Task) {
	before := h.announced
	h.announced = make(map[crdt.Task]bool, len(proved))
	for _, task := range proved {
		if h.announced[task] = true; !before[task] {
			news = append(news, task)
		}
	}
	return news
}

// observe takes a file's goals as they are now, and returns those that were just proved.
func (h *history) observe(file node.File) (proved []crdt.Task) {
	h.read[file.Path], h.changed = true, true
	names, nameless, exists := h.declarations(file.Path)
	before, now := h.state.Open[file.Path], map[crdt.Task]bool{}
	reworked := map[string]bool{} // declarations with a hole that they did not have
	for _, goal := range file.Goals {
		now[goal.Task] = names[shortName(goal.Task)]
		delete(h.state.Merged, goal.Task)
		if _, known := before[goal.Task]; !known {
			reworked[declaration(goal.Task)] = true
		}
	}
	fewer := nameless < h.state.Nameless[file.Path]
	for task, named := range before {
		switch _, open := now[task]; {
		case open, !exists, reworked[declaration(task)], named && !names[shortName(task)], !named && fewer:
		case file.Problem != "":
			now[task] = named // there is no telling until the file compiles again
		default:
			h.state.Merged[task], proved = true, append(proved, task)
		}
	}
	if h.state.Open[file.Path], h.state.Nameless[file.Path] = now, nameless; len(now) == 0 {
		delete(h.state.Open, file.Path)
		delete(h.state.Nameless, file.Path)
	}
	slices.Sort(proved)
	return proved
}

// catchUp returns all that was ever merged, once the first scan is over. That
// scan said nothing of a file whose last hole was filled while the node was off.
func (h *history) catchUp() []crdt.Task {
	if h.caughtUp {
		return nil
	}
	h.caughtUp = true
	for path := range h.state.Open {
		if !h.read[path] {
			h.observe(node.File{Path: path})
		}
	}
	return slices.Sorted(maps.Keys(h.state.Merged))
}

var (
	namelessPattern    = regexp.MustCompile(`\b(?:example|instance)\b`)
	declarationPattern = regexp.MustCompile(`\b(?:theorem|lemma|def|abbrev|instance)\s+([^\s:({\[⦃]+)`)
)

// declarations returns the last part of each name that a file declares with a
// body, and counts the declarations that need no name.
func (h *history) declarations(path string) (names map[string]bool, nameless int, exists bool) {
	content, err := os.ReadFile(filepath.Join(h.tree, path))
	code := worker.MapComments(string(content), func(string) string { return " " })
	names = map[string]bool{}
	for _, match := range declarationPattern.FindAllStringSubmatch(code, -1) {
		names[lastPart(match[1])] = true
	}
	return names, len(namelessPattern.FindAllStringIndex(code, -1)), err == nil
}

// declaration cuts from a goal's id what tells a declaration's holes apart.
func declaration(task crdt.Task) string {
	name, _, _ := strings.Cut(string(task), "#")
	return name
}

func shortName(task crdt.Task) string {
	_, name, _ := strings.Cut(declaration(task), ":")
	return lastPart(name)
}

func lastPart(name string) string {
	name = strings.TrimSuffix(name, ".") // as in theorem name.{u}
	return name[strings.LastIndex(name, ".")+1:]
}
