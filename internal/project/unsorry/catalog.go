package unsorry

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

var (
	recordFiles    = folder[goalRecord]{goalsDir, recordExt, parseGoal}
	indexFiles     = folder[crdt.Task]{indexDir, recordExt, parseIndexEntry}
	statementFiles = folder[statement]{goalsDir, leanExt, func(_, text string) (statement, error) { return parseStatement(text) }}
)

// catalog is one reading of the repository's goals. It needs no Lean.
type catalog struct {
	root string

	addresses        map[string]bool // of the index's entries
	indexed, settled map[crdt.Task]bool
	split            map[crdt.Task]bool // the goals that have a first part
	eligible         []goalRecord

	problems []node.File
	// unreadable says that a file could not be opened, which may end without a change to the file.
	unreadable bool
}

func readCatalog(ctx context.Context, root string) (*catalog, error) {
	c := &catalog{root: root, addresses: map[string]bool{}, indexed: map[crdt.Task]bool{}, settled: map[crdt.Task]bool{}, split: map[crdt.Task]bool{}}
	if err := indexFiles.readAll(ctx, root, c.addIndexEntry); err != nil {
		return nil, err
	}
	return c, recordFiles.readAll(ctx, root, c.addRecord)
}

func (c *catalog) addIndexEntry(file parsed[crdt.Task]) {
	c.addresses[file.stem] = true
	if file.err != nil {
		c.addProblem(indexFiles.path(file.stem), file.err)
	} else {
		c.indexed[file.value] = true
	}
}

func (c *catalog) addRecord(file parsed[goalRecord]) {
	if parent, isPart := strings.CutSuffix(file.stem, firstPart); isPart {
		c.split[crdt.Task(parent)] = true
	}
	switch id := crdt.Task(file.stem); {
	case file.err != nil && IsID(file.stem) && !c.indexed[id]:
		// Reported on the goal's file, so that the goal counts as unreadable and not as gone.
		c.addProblem(leanPath(id), fmt.Errorf("its record %s: %w", recordFiles.path(file.stem), file.err))
	case file.err != nil:
		c.addProblem(recordFiles.path(file.stem), file.err)
	case file.value.settled:
		c.settled[id] = true
	case file.value.open && !c.indexed[id]:
		c.eligible = append(c.eligible, file.value)
	}
}

func (c *catalog) addProblem(path string, err error) {
	_, refused := errors.AsType[*fs.PathError](err)
	c.unreadable = c.unreadable || refused
	c.problems = append(c.problems, node.File{Path: printable(path), Problem: err.Error()})
}

// files visits one file for each goal that may be worked on, best first, and then each file that cannot be read.
func (c *catalog) files(ctx context.Context, pin string, contexts *contexts, recovery bool, visit func(node.File)) error {
	rank(c.eligible, c.indexed)
	stems := make([]string, len(c.eligible))
	for i, record := range c.eligible {
		stems[i] = string(record.id)
	}
	position := -1
	err := statementFiles.read(ctx, c.root, stems, func(file parsed[statement]) {
		position++
		record := c.eligible[position]
		if file.err != nil {
			c.addProblem(leanPath(record.id), file.err)
			return
		}
		goal := node.Goal{
			Subject:    crdt.Subject{Task: record.id, Binding: bind(record.id, pin, file.value)},
			Context:    contexts.of(file.value.source),
			Header:     headerDigest(file.value.source),
			File:       leanPath(record.id),
			Line:       file.value.line,
			Statement:  file.value.text,
			Band:       record.band(),
			Rank:       position,
			Depth:      c.depthOf(record),
			Unfillable: c.whyUnfillable(record, file.value, recovery),
		}
		// A goal imports only what it needs, so any edit to that may help it, or change its meaning.
		goal.Lemmas, goal.Unbound = goal.Context, goal.Context
		visit(node.File{Path: goal.File, Goals: []node.Goal{goal}, Needs: c.needs(record)})
	})
	if err != nil {
		return err
	}
	slices.SortFunc(c.problems, func(a, b node.File) int { return strings.Compare(a.Path, b.Path) })
	for _, file := range c.problems {
		visit(file)
	}
	return nil
}

// depthOf returns how many splits led to a goal. It returns the limit if the goal cannot be split (again).
func (c *catalog) depthOf(record goalRecord) int {
	if c.split[record.id] || !IsID(string(record.id)+firstPart) {
		return crdt.MaxDepth
	}
	return min(record.depth, crdt.MaxDepth)
}

// needs lists the goal's deps that have no proof yet.
func (c *catalog) needs(record goalRecord) map[crdt.Task][]crdt.Task {
	var open []crdt.Task
	for _, dep := range record.deps {
		if task := crdt.Task(dep); IsID(dep) && !c.indexed[task] && !c.settled[task] {
			open = append(open, task)
		}
	}
	if open == nil {
		return nil
	}
	return map[crdt.Task][]crdt.Task{record.id: open}
}

func pinnedToolchain(root string) string {
	pin, _ := toolchain.PinOf(root) // if it is wrong, starting Lean says so
	return pin.Name
}

// bind returns a goal's binding. It hashes the whole file, since the definitions and open namespaces
// are part of what the statement means, and the index's hash stops at the first :=.
func bind(goal crdt.Task, pin string, s statement) crdt.Hash {
	return crdt.Sum(fmt.Appendf(nil, "unsorry 1\n%s\n%s\n%s", goal, pin, collapseSpace(withoutCommentsOrImports(s.source))))
}

// whyUnfillable says why an eligible goal cannot be worked on. It is empty if the goal can be.
func (c *catalog) whyUnfillable(record goalRecord, s statement, recovery bool) string {
	if c.addresses[s.sha()] {
		return indexPath(s.sha()) + " already holds this statement"
	}
	if record.band() == recoveryBand && !recovery {
		return fmt.Sprintf("its affinity is under %d, and UNSORRY_RECOVERY is 0", affinityThreshold)
	}
	return ""
}

// proved returns the goals that have a proof, in the library or in an archive.
func (c *catalog) proved() []crdt.Task {
	proved := maps.Clone(c.indexed)
	maps.Copy(proved, c.settled)
	return slices.Sorted(maps.Keys(proved))
}
