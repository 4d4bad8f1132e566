package listing

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

// codec writes values or reads them, so that each type's fields are listed once.
// It stands in for a library because reflection would take most of the time of
// `status`, whereas here every string that is read is a slice of the one input.
type codec struct {
	reading bool
	unread  string
	written []byte
}

func (c *codec) file(f *node.File) {
	text(c, &f.Path)
	text(c, &f.Problem)
	c.flag(&f.Undecided)
	list(c, &f.Goals, c.goal)
	var needy []crdt.Task
	if len(f.Needs) > 0 {
		needy = slices.Sorted(maps.Keys(f.Needs))
	}
	list(c, &needy, c.task)
	if c.reading && len(needy) > 0 {
		f.Needs = map[crdt.Task][]crdt.Task{}
	}
	for _, task := range needy {
		needs := f.Needs[task]
		list(c, &needs, c.task)
		if c.reading {
			f.Needs[task] = needs
		}
	}
}

func (c *codec) goal(g *node.Goal) {
	c.task(&g.Task)
	c.hash(&g.Binding)
	c.hash(&g.Context)
	c.hash(&g.Unbound)
	c.hash(&g.Header)
	c.hash(&g.Lemmas)
	text(c, &g.File)
	c.number(&g.Line)
	c.number(&g.Column)
	c.number(&g.EndColumn)
	text(c, &g.Statement)
	c.number(&g.Band)
	c.number(&g.Rank)
	c.task(&g.Blocker)
	c.number(&g.Depth)
	text(c, &g.Unfillable)
	c.flag(&g.Unselected)
	text(c, &g.Reserved)
	c.flag(&g.Unpushed)
	c.flag(&g.Ignored)
	c.flag(&g.Broken)
	text(c, &g.Draft)
	c.flag(&g.Uncommitted)
}

func (c *codec) task(task *crdt.Task) { text(c, task) }

func (c *codec) take(length int) (taken string) {
	length = max(0, min(length, len(c.unread)))
	taken, c.unread = c.unread[:length], c.unread[length:]
	return taken
}

func (c *codec) number(n *int) {
	if !c.reading {
		c.written = binary.AppendVarint(c.written, int64(*n))
		return
	}
	value, length := binary.Varint([]byte(c.unread[:min(len(c.unread), binary.MaxVarintLen64)]))
	*n = int(value)
	c.take(max(length, 1))
}

func (c *codec) flag(set *bool) {
	var n int
	if *set {
		n = 1
	}
	c.number(&n)
	if c.reading {
		*set = n == 1
	}
}

func (c *codec) hash(h *crdt.Hash) {
	if c.reading {
		copy(h[:], c.take(len(h)))
	} else {
		c.written = append(c.written, h[:]...)
	}
}

func text[T ~string](c *codec, t *T) {
	length := len(*t)
	c.number(&length)
	if c.reading {
		*t = T(c.take(length))
	} else {
		c.written = append(c.written, *t...)
	}
}

func list[T any](c *codec, items *[]T, item func(*T)) {
	length := len(*items)
	c.number(&length)
	if c.reading && 0 < length && length <= len(c.unread) {
		*items = make([]T, length)
	}
	for i := range *items {
		item(&(*items)[i])
	}
}
