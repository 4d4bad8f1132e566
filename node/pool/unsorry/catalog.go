package unsorry

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

// catalog is the repository's goals as last read. It needs no Lean.
type catalog struct {
	root       string
	recovery   bool
	records    folder[goalRecord]
	index      folder[crdt.Task]
	statements folder[statement]
}

func newCatalog(root string, recovery bool) *catalog {
	return &catalog{
		root:     root,
		recovery: recovery,
		records:  folder[goalRecord]{root: root, dir: goalsDir, ext: recordExt, parse: parseGoal},
		index:    folder[crdt.Task]{root: root, dir: indexDir, ext: recordExt, parse: parseIndexEntry},
		statements: folder[statement]{root: root, dir: goalsDir, ext: leanExt, parse: func(_, text string) (statement, error) {
			return parseStatement(text)
		}},
	}
}

func (c *catalog) readRecords(ctx context.Context) error {
	return errors.Join(c.records.readAll(ctx), c.index.readAll(ctx))
}

// read returns a file for each goal that may be worked on, best first, and then
// one for each file that cannot be read.
func (c *catalog) read(ctx context.Context) ([]node.File, error) {
	if err := c.readRecords(ctx); err != nil {
		return nil, err
	}
	indexed := c.indexed()
	var eligible []goalRecord
	var stems []string
	for stem, file := range c.records.files {
		if file.err == nil && file.value.open && !indexed[file.value.id] {
			eligible, stems = append(eligible, file.value), append(stems, stem)
		}
	}
	if err := c.statements.read(ctx, stems); err != nil {
		return nil, err
	}
	rank(eligible, indexed)

	pin := pinnedToolchain(c.root)
	contexts := newContexts(c.root)
	var files []node.File
	for position, record := range eligible {
		file := c.statements.files[string(record.id)]
		if file.err != nil {
			continue
		}
		goal := node.Goal{
			Subject:    crdt.Subject{Task: record.id, Binding: bind(record.id, pin, file.value)},
			Context:    contexts.of(file.value.source),
			Header:     headerDigest(file.value.source),
			File:       leanPath(record.id),
			Line:       file.value.line,
			Statement:  file.value.text,
			Tier:       record.tier(),
			Rank:       position,
			Unfillable: c.obstacle(record, file.value),
		}
		files = append(files, node.File{Path: goal.File, Goals: []node.Goal{goal}})
	}
	return slices.Concat(files, c.recordProblems(indexed), c.index.problems(), c.statements.problems()), nil
}

func pinnedToolchain(root string) string {
	pin, _ := toolchain.PinOf(root) // if it is wrong, starting Lean says so
	return pin.Name
}

// bind covers the whole file, since its definitions and open namespaces are part
// of what the statement means, and the index's hash stops at the first :=.
func bind(goal crdt.Task, pin string, s statement) crdt.Hash {
	return crdt.Sum(fmt.Appendf(nil, "unsorry 1\n%s\n%s\n%s", goal, pin, oneLine(withoutCommentsOrImports(s.source))))
}

// obstacle says why an eligible goal is not worked on, if it is not.
func (c *catalog) obstacle(record goalRecord, s statement) string {
	if _, taken := c.index.files[s.sha()]; taken {
		return indexPath(s.sha()) + " already holds this statement"
	}
	if record.tier() == recoveryTier && !c.recovery {
		return fmt.Sprintf("its affinity is under %d, and UNSORRY_RECOVERY is 0", affinityThreshold)
	}
	return ""
}

func (c *catalog) indexed() map[crdt.Task]bool {
	indexed := make(map[crdt.Task]bool, len(c.index.files))
	for _, file := range c.index.files {
		if file.err == nil {
			indexed[file.value] = true
		}
	}
	return indexed
}

// proved returns the goals that have a proof, in the library or in an archive.
func (c *catalog) proved() []crdt.Task {
	proved := c.indexed()
	for _, file := range c.records.files {
		if file.err == nil && file.value.settled {
			proved[file.value.id] = true
		}
	}
	return slices.Sorted(maps.Keys(proved))
}

// recordProblems puts each record's problem on its goal's file, so that the goal
// is known to be missing for the while, and not gone.
func (c *catalog) recordProblems(indexed map[crdt.Task]bool) []node.File {
	files := c.records.problems()
	for i, file := range files {
		stem := strings.TrimSuffix(path.Base(file.Path), recordExt)
		if id := crdt.Task(stem); IsID(stem) && !indexed[id] {
			files[i] = node.File{Path: leanPath(id), Problem: "its record " + file.Path + ": " + file.Problem}
		}
	}
	return files
}

func (f *folder[T]) problems() []node.File {
	var files []node.File
	for stem, file := range f.files {
		if file.err != nil {
			files = append(files, node.File{Path: printable(f.path(stem)), Problem: file.err.Error()})
		}
	}
	slices.SortFunc(files, func(a, b node.File) int { return strings.Compare(a.Path, b.Path) })
	return files
}
