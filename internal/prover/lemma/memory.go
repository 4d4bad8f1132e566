package lemma

import (
	"bytes"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
)

// Memory holds the statements of lemmas for one attempt: those that it was given as hints, and those that it
// has proved. A statement is tested and proved again before it is used, so neither an edit nor a lie can
// make a proof wrong. Its zero value is ready for use.
type Memory struct {
	statements []crdt.Hint // each after those that it uses
	given      int
}

// NewMemory returns a memory that starts with anyone's hints.
func NewMemory(hints []crdt.Hint) *Memory { return &Memory{slices.Clone(hints), len(hints)} }

// Learned returns the statements that were not given.
func (m *Memory) Learned() []crdt.Hint { return m.statements[m.given:] }

// keep adds lemmas, as long as fewer than room have been learned.
func (m *Memory) keep(lemmas []*lemma, room int) {
	for _, l := range lemmas {
		next := hintOf(l.clause)
		isKnown := slices.ContainsFunc(m.statements, func(known crdt.Hint) bool { return bytes.Equal(known, next) })
		if l.proof != nil && next != nil && !isKnown && len(m.Learned()) < room {
			m.statements = append(m.statements, next)
		}
	}
}

// A hint lists the parts of a clause's literals, outermost first. Each is the checksum of its
// function or of its variable's sort, and then one byte: the variable's index or isCall, plus
// isEqual if it is in an equation.
const (
	partBytes       = crc32.Size + 1
	isCall, isEqual = 0x7f, 0x80
)

type checksum [crc32.Size]byte

func checksumOf(texts ...string) checksum {
	sum := crc32.NewIEEE()
	_, _ = sum.Write([]byte(strings.Join(texts, "\n"))) // it never fails
	return checksum(sum.Sum(nil))
}

// checksum is the same for a function in each goal of a module.
func (f *symbol) checksum() checksum {
	texts := []string{f.Name, f.Template, f.result.Text}
	for _, s := range f.arguments {
		texts = append(texts, s.Text)
	}
	return checksumOf(texts...)
}

// hintOf returns nil for a clause that is too large.
func hintOf(c clause) (hint crdt.Hint) {
	if c.size()*partBytes > crdt.MaxHintBytes {
		return nil
	}
	for i, side := range c.sides() {
		for t := range side.subterms {
			sum, mark := checksumOf(t.sort.Text), byte(t.index) //nolint:gosec // a canonical clause has fewer variables than parts
			if t.head != nil {
				sum, mark = t.head.checksum(), isCall
			}
			if c[i/2].equal {
				mark |= isEqual
			}
			hint = append(append(hint, sum[:]...), mark)
		}
	}
	return hint
}

// hintReader reads hints about one goal's functions.
type hintReader struct {
	*Prover
	functions map[checksum]*symbol
	types     map[checksum]*sort
	rest      crdt.Hint
}

func (p *Prover) newHintReader() *hintReader {
	r := &hintReader{Prover: p, functions: map[checksum]*symbol{}, types: map[checksum]*sort{}}
	for _, f := range p.symbols {
		if p.isWritable(f) {
			r.functions[f.checksum()] = f
		}
	}
	for _, s := range p.sorts {
		if s.Text != "" {
			r.types[checksumOf(s.Text)] = s
		}
	}
	return r
}

// clause returns nil unless a hint is well typed, and the goal has all of its functions.
func (r *hintReader) clause(hint crdt.Hint) (c clause) {
	for r.rest = hint; len(r.rest) >= partBytes; {
		equal := r.rest[crc32.Size]&isEqual != 0
		left, right := r.term(), r.term()
		if left == nil || right == nil || left.sort != right.sort || left.sort.isFunction() {
			return nil
		}
		c = append(c, literal{left, right, equal})
	}
	return r.canonical(c)
}

func (r *hintReader) term() *term {
	if len(r.rest) < partBytes {
		return nil
	}
	sum, index := checksum(r.rest), int(r.rest[crc32.Size]&^isEqual)
	r.rest = r.rest[partBytes:]
	if s := r.types[sum]; s != nil && index != isCall {
		return r.variable(s, index)
	}
	f := r.functions[sum]
	if f == nil {
		return nil
	}
	arguments := make([]*term, max(len(f.arguments), map[*symbol]int{r.branch: 3, r.equals: 2}[f]))
	for i := range arguments {
		arguments[i] = r.term()
		if arguments[i] == nil {
			return nil
		}
	}
	if !r.takes(f, arguments) {
		return nil
	}
	return r.call(f, arguments...)
}

// takes reports whether arguments have the sorts that a symbol wants.
func (p *Prover) takes(f *symbol, arguments []*term) bool {
	switch f {
	case p.branch:
		return arguments[0].sort == p.yes.sort && arguments[1].sort == arguments[2].sort
	case p.equals:
		return arguments[0].sort == arguments[1].sort
	}
	return slices.EqualFunc(arguments, f.arguments, func(t *term, s *sort) bool { return t.sort == s })
}

// recall proves the remembered lemmas that are about the goal's own functions, and that tests bear out.
// Each gets so much effort, and may conjecture others to that depth.
func (p *Prover) recall(depth int, effort steps) {
	reader := p.newHintReader()
	for _, hint := range p.memory.statements {
		c := reader.clause(hint)
		isOwn := !c.all(func(f *symbol) bool { return f.Library || f.constructor })
		if isOwn && !p.isExhausted() && p.survives(c) {
			p.briefly(effort, func() { p.establish(c, depth) })
		}
	}
}
