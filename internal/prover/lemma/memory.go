package lemma

import (
	"slices"
	"strings"
	"sync"
)

// Memory keeps the statements of the lemmas that searches have proved, by module, for later passes and for the
// module's other goals. A statement is proved again before it is used, so an edit cannot make one stale.
// Its zero value is ready for use, by any number of goroutines.
type Memory struct {
	mu      sync.Mutex
	modules []remembered // the latest last
}

type remembered struct {
	module     string
	statements []statement // each after those that it uses
}

// A Memory holds at most so many modules, and so many statements for each.
const maxModules, maxStatements = 64, 80

// statement is a clause that belongs to no prover: the parts of its literals, outermost first.
type statement []token

type token struct {
	symbol string // or the sort of a variable
	index  int    // of a variable; -1 for a symbol
	equal  bool   // of the literal that it is in
}

// signature is the same for a function in each goal of a module.
func (f *symbol) signature() string {
	parts := []string{f.Name, f.Template, f.result.Text}
	for _, s := range f.arguments {
		parts = append(parts, s.Text)
	}
	return strings.Join(parts, "\n")
}

func statementOf(c clause) (tokens statement) {
	for i, side := range c.sides() {
		for t := range side.subterms {
			next := token{t.sort.Text, t.index, c[i/2].equal}
			if t.head != nil {
				next.symbol, next.index = t.head.signature(), -1
			}
			tokens = append(tokens, next)
		}
	}
	return tokens
}

// clauseOf returns nil unless the goal has all of a statement's functions.
func (p *Prover) clauseOf(tokens statement) (c clause) {
	var next func() *term
	next = func() *term {
		first := tokens[0]
		tokens = tokens[1:]
		if i := slices.IndexFunc(p.sorts, func(s *sort) bool { return s.Text == first.symbol }); i >= 0 && first.index >= 0 {
			return p.variable(p.sorts[i], first.index)
		}
		i := slices.IndexFunc(p.symbols, func(f *symbol) bool { return f.signature() == first.symbol })
		if i < 0 {
			return nil
		}
		f := p.symbols[i]
		arguments := make([]*term, max(len(f.arguments), map[*symbol]int{p.branch: 3, p.equals: 2}[f]))
		for k := range arguments {
			arguments[k] = next()
			if arguments[k] == nil {
				return nil
			}
		}
		return p.call(f, arguments...)
	}
	for len(tokens) > 0 {
		l := literal{equal: tokens[0].equal}
		for _, side := range []**term{&l.left, &l.right} {
			*side = next()
			if *side == nil {
				return nil
			}
		}
		c = append(c, l)
	}
	return p.canonical(c)
}

func (m *Memory) recall(module string) []statement {
	m.mu.Lock()
	defer m.mu.Unlock()
	if i := slices.IndexFunc(m.modules, func(r remembered) bool { return r.module == module }); i >= 0 {
		return slices.Clone(m.modules[i].statements)
	}
	return nil
}

func (m *Memory) keep(module string, lemmas []*lemma) {
	m.mu.Lock()
	defer m.mu.Unlock()
	own := remembered{module: module}
	if i := slices.IndexFunc(m.modules, func(r remembered) bool { return r.module == module }); i >= 0 {
		own = m.modules[i]
		m.modules = slices.Delete(m.modules, i, i+1)
	}
	for _, l := range lemmas {
		next := statementOf(l.clause)
		if l.proof != nil && !slices.ContainsFunc(own.statements, func(s statement) bool { return slices.Equal(s, next) }) {
			own.statements = append(own.statements, next)
		}
	}
	own.statements = own.statements[max(len(own.statements)-maxStatements, 0):]
	m.modules = append(m.modules[max(len(m.modules)-maxModules+1, 0):], own)
}

// recall proves the remembered lemmas that are about the goal's functions.
func (p *Prover) recall(effort steps) {
	for _, s := range p.memory.recall(p.theory.Module) {
		if c := p.clauseOf(s); c != nil {
			p.briefly(effort, func() { p.establish(c, 0) })
		}
	}
}
