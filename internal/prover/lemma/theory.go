// Package lemma invents the lemmas that an inductive proof needs. It proves a goal by rewriting, in Go,
// conjectures what is missing from where that gets stuck and from exploring the goal's functions, and
// discards false conjectures by testing. The result is a Plan, which Lean has yet to check.
package lemma

import (
	"errors"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/prover/eval"
	"github.com/qedmesh/qedmesh/internal/prover/lists"
)

// Theory is a goal as a first-order problem, as Lean's Testing.theory reads it.
type Theory struct {
	Code      eval.Code `json:"code"`
	Sorts     []Sort    `json:"sorts"` // the first is that of both Bools and propositions
	Symbols   []Symbol  `json:"symbols"`
	Equations [][2]Term `json:"equations"` // which define the symbols
	// Opened names the definitions that were unfolded in reading the goal.
	Opened []string `json:"opened"`
	// Taken names all the goal's locals, and Introduced those of them that `intro` has yet to bring in.
	Taken      []string   `json:"taken"`
	Introduced []string   `json:"introduced"`
	Variables  []Variable `json:"variables"`
	Hypotheses []Term     `json:"hypotheses"`
	Target     Term       `json:"target"`
}

// Sort is a type.
type Sort struct {
	Text         string   `json:"text"`
	Name         string   `json:"name"` // of its head, or →
	Code         eval.Ref `json:"code"`
	Constructors []int    `json:"constructors"` // none if proofs do not take it apart
}

// Symbol is a function or a constructor, at the types where the goal uses it.
type Symbol struct {
	Name string `json:"name"` // the last part of it
	// Template is a call as source, with _a0, _a1 and so on for the arguments. It is empty if there is no such source.
	Template    string   `json:"template"`
	Code        eval.Ref `json:"code"`
	Arguments   []int    `json:"arguments"`
	Result      int      `json:"result"`
	Proposition bool     `json:"proposition"`
	Library     bool     `json:"library"` // it rests on no definition of the project's
	Unfold      string   `json:"unfold"`  // what tells simp of its equations
}

// Variable is one of the goal's. Its name is empty if source cannot refer to it.
type Variable struct {
	Name string `json:"name"`
	Term Term   `json:"term"`
}

// Term is a variable, a call of a symbol, an `if`, an `eq`, `true` or `false`.
type Term struct {
	Op        string `json:"op"`
	Index     int    `json:"index"` // of the variable or the symbol
	Sort      int    `json:"sort"`  // of a variable
	Arguments []Term `json:"arguments"`
}

type sort struct {
	Sort
	constructors []*symbol
	recursive    bool
	variables    map[int]*term
	holes        map[int]*term
}

func (s *sort) isFunction() bool { return s.Name == "→" }

type symbol struct {
	Symbol
	id          int
	arguments   []*sort
	result      *sort
	constructor bool
	// rank orders the symbols for rewriting: a lemma takes a higher one to lower ones.
	rank        int
	definitions []*rule
	lemmas      []*rule
	results     map[[maxArity]eval.ID]eval.ID
}

// isMatch reports whether the symbol stands for a `match`, whose arguments begin with what it takes apart.
func (f *symbol) isMatch() bool { return strings.HasPrefix(f.Name, "match_") }

// maxArity is the most arguments that a symbol may take.
const maxArity = 8

var errMalformed = errors.New("the worker sent a malformed theory")

// load builds the sorts, the symbols and their rules.
func (p *Prover) load() error {
	for _, described := range p.theory.Sorts {
		p.sorts = append(p.sorts, &sort{Sort: described, variables: map[int]*term{}, holes: map[int]*term{}})
	}
	if len(p.sorts) == 0 {
		return errMalformed
	}
	for _, described := range p.theory.Symbols {
		if !areIndices(append([]int{described.Result}, described.Arguments...), len(p.sorts)) || len(described.Arguments) > maxArity {
			return errMalformed
		}
		f := p.declare(described)
		for _, index := range described.Arguments {
			f.arguments = append(f.arguments, p.sorts[index])
		}
	}
	for _, s := range p.sorts {
		if !areIndices(s.Constructors, len(p.symbols)) {
			return errMalformed
		}
		for _, index := range s.Constructors {
			c := p.symbols[index]
			c.constructor, s.constructors, s.recursive = true, append(s.constructors, c), s.recursive || slices.Contains(c.arguments, s)
		}
	}
	p.branch, p.equals = p.declare(Symbol{Name: "ite", Library: true}), p.declare(Symbol{Name: "eq", Library: true, Proposition: true})
	p.no, p.yes = p.call(p.declare(Symbol{Name: "false", Template: "false", Library: true})), p.call(p.declare(Symbol{Name: "true", Template: "true", Library: true}))
	p.no.head.constructor, p.yes.head.constructor = true, true
	for _, equation := range p.theory.Equations {
		left, right := p.read(equation[0], p.hole), p.read(equation[1], p.hole)
		if left == nil || right == nil || left.head == nil || !lists.IsSubset(leaves(right), leaves(left)) {
			return errMalformed
		}
		left.head.definitions = append(left.head.definitions, &rule{left: left, right: right})
	}
	p.rankSymbols()
	return nil
}

func areIndices(indices []int, count int) bool {
	return !slices.ContainsFunc(indices, func(i int) bool { return i < 0 || i >= count })
}

func (p *Prover) declare(described Symbol) *symbol {
	f := &symbol{Symbol: described, id: len(p.symbols), result: p.sorts[described.Result], results: map[[maxArity]eval.ID]eval.ID{}}
	p.symbols = append(p.symbols, f)
	return f
}

// read returns nil for a malformed term.
func (p *Prover) read(t Term, leaf func(*sort, int) *term) *term {
	arguments := make([]*term, len(t.Arguments))
	for i, argument := range t.Arguments {
		arguments[i] = p.read(argument, leaf)
	}
	switch {
	case slices.Contains(arguments, nil):
		return nil
	case t.Op == "variable" && areIndices([]int{t.Sort}, len(p.sorts)):
		return leaf(p.sorts[t.Sort], t.Index)
	case t.Op == "call" && areIndices([]int{t.Index}, len(p.theory.Symbols)) && len(arguments) == len(p.symbols[t.Index].arguments):
		return p.call(p.symbols[t.Index], arguments...)
	case t.Op == "if" && len(arguments) == 3:
		return p.call(p.branch, arguments...)
	case t.Op == "eq" && len(arguments) == 2:
		return p.call(p.equals, arguments...)
	case t.Op == "true" || t.Op == "false":
		return p.truth(t.Op == "true")
	}
	return nil
}

// rankSymbols puts a function above those that it calls. Where that leaves a choice, an operator such as
// append is low, so that other functions distribute over it, and a function with an accumulator is high.
func (p *Prover) rankSymbols() {
	const operator, other, accumulating = 1, 20, 40
	for _, f := range p.symbols {
		switch {
		case f.constructor:
		case f.accumulates():
			f.rank = accumulating
		case f == p.branch || f == p.equals || !slices.ContainsFunc(f.arguments, func(s *sort) bool { return s != f.result }):
			f.rank = operator + max(2-len(f.arguments), 0)
		default:
			f.rank = other
		}
	}
	p.rankAboveCallees()
	for _, f := range p.symbols {
		// A recursion that no constructor guards would unfold for ever.
		f.definitions = slices.DeleteFunc(f.definitions, func(r *rule) bool {
			return r.right.mentions(f) && !slices.ContainsFunc(r.left.args, (*term).isConstructed)
		})
	}
}

func (p *Prover) rankAboveCallees() {
	const longestChain = 20
	for range min(len(p.symbols), longestChain) {
		for _, f := range p.symbols {
			for _, r := range f.definitions {
				for t := range r.right.subterms {
					if t.head != nil && t.head != f {
						f.rank = max(f.rank, t.head.rank+1)
					}
				}
			}
		}
	}
}

// accumulates reports whether a recursive call has an argument that is built up.
func (f *symbol) accumulates() bool {
	for _, r := range f.definitions {
		for t := range r.right.subterms {
			if t.head == f && slices.ContainsFunc(t.args, func(a *term) bool { return len(a.args) > 0 && !r.left.contains(a) }) {
				return true
			}
		}
	}
	return false
}
