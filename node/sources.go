package node

import "slices"

// FilesOutdated names all the files whose goals were read before an edit to them or
// to their imports. Until such a file has been read again, nothing shows as proved in it.
type FilesOutdated struct{ Paths []string }

// sourceTable is what the node knows of the project's files, apart from their goals.
type sourceTable struct {
	problems map[string]string // by path
	outdated []string          // sorted
}

func (t *sourceTable) noteRead(file FileRead) {
	if t.problems == nil {
		t.problems = map[string]string{}
	}
	delete(t.problems, file.Path)
	if file.Problem != "" {
		t.problems[file.Path] = file.Problem
	}
}

func (t *sourceTable) isOutdated(path string) bool {
	_, found := slices.BinarySearch(t.outdated, path)
	return found
}

func (e FilesOutdated) apply(n *Node) {
	sources := &n.goals.sources
	before := sources.outdated
	sources.outdated = slices.Sorted(slices.Values(e.Paths))
	for _, path := range slices.Concat(before, sources.outdated) {
		for _, g := range n.goals.byFile[path] {
			n.markStale(g)
		}
	}
}

// awaitsReading reports whether the goal has a verdict that an edit may have made wrong.
func (n *Node) awaitsReading(g *goal) bool {
	decided := g.leader != nil || g.refutation != nil || g.rechecking
	return decided && g.parent == nil && n.goals.sources.isOutdated(g.File) && !n.submitted(g)
}

// Problems lists the files that do not compile or cannot be read, by path.
func (n *Node) Problems() []Problem {
	var problems []Problem
	for _, path := range sortedKeys(n.goals.sources.problems) {
		problems = append(problems, Problem{File: path, Reason: n.goals.sources.problems[path]})
	}
	return problems
}
