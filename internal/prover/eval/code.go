// Package eval tests Lean statements by running them. Lean exports a statement, and the definitions
// under it, as untyped lambda calculus, which a Machine evaluates lazily and with limited fuel.
//
// Types and propositions are values like any other, so one evaluator also serves to make up inputs
// and to decide claims. Nothing here is trusted: a counterexample only suggests a proof.
package eval

import (
	"errors"
	"math/big"
	"slices"
)

// Code is a delivery of terms and constants from Lean's Testing.Code. It may refer to earlier ones.
type Code struct {
	// Start counts the nodes of the earlier deliveries.
	Start int `json:"start"`
	// Nodes holds, for each term, an operation and its operands, which are mostly indices of earlier nodes.
	Nodes     [][]int    `json:"nodes"`
	Texts     []string   `json:"texts"` // of this delivery's literals
	Constants []Constant `json:"constants"`
}

// Ref is the index of a node.
type Ref int

// Constant is a declaration, as far as evaluation needs it.
type Constant struct {
	Name         string        `json:"name"`
	Kind         Kind          `json:"kind"`
	Value        Ref           `json:"value"` // of a definition
	Shape        Shape         `json:"shape"`
	Parameters   int           `json:"parameters"` // of a type or a constructor; or how many arguments a recursor's rules take before the fields
	Major        int           `json:"major"`      // the argument that is taken apart
	Tag          int           `json:"tag"`        // a constructor's place in its type
	Proposition  bool          `json:"proposition"`
	Fields       []int         `json:"fields"` // how many each constructor has
	Rules        []Ref         `json:"rules"`  // a recursor's, by constructor
	Constructors []Constructor `json:"constructors"`
}

// Constructor is one of a type's.
type Constructor struct {
	Name      string `json:"name"`
	Plain     bool   `json:"plain"` // it takes its fields explicitly, and nothing else
	Fields    int    `json:"fields"`
	Recursive int    `json:"recursive"` // how many of them mention the type
	Type      Ref    `json:"type"`
}

// Kind is what a constant is. One of any other kind is opaque.
type Kind string

const (
	kindDefinition  Kind = "definition"
	kindPrimitive   Kind = "primitive"
	kindType        Kind = "type"
	kindConstructor Kind = "constructor"
	kindCases       Kind = "cases"
	kindRecursor    Kind = "recursor"
)

// Shape is how the values of a type are held.
type Shape int

const (
	shapeData    Shape = iota // as a tag and fields
	shapeWrapper              // as the first field: a Char is a number, and a String a list of bytes
	shapeNat
	shapeInt
	shapeRat
)

type op uint8

const (
	opVariable op = iota // de Bruijn index
	opLambda             // body
	opApply              // function, arguments
	opConstant           // index
	opForall             // domain, body
	opLet                // value, body
	opProject            // structure, shape, field
	opNumber             // text
	opString             // text
	opProof
	opSort // 0 for Prop
)

type node struct {
	op     op
	index  int // of a variable, a constant or a field
	shape  Shape
	parts  []*node
	loose  int    // how many enclosing binders it needs
	shared *value // the value of a closed node
}

type constant struct {
	Constant
	arity     int
	primitive primitive
	value     *value
	// order lists a type's constructors, the simplest first.
	order []int
}

var errMalformed = errors.New("the worker sent malformed code")

// Load adds a delivery. One that starts afresh replaces the earlier ones. One that is malformed adds nothing.
func (m *Machine) Load(code Code) error {
	if code.Start == 0 {
		m.nodes, m.constants, m.samples = nil, nil, map[*constant][]*value{}
	}
	if code.Start != len(m.nodes) {
		return errMalformed
	}
	nodes, constants := m.nodes, m.constants
	if !m.extend(code) {
		m.nodes, m.constants = nodes, constants
		return errMalformed
	}
	return nil
}

func (m *Machine) extend(code Code) bool {
	for _, raw := range code.Nodes {
		n, ok := m.decode(raw, code.Texts, len(m.constants)+len(code.Constants))
		if !ok {
			return false
		}
		m.nodes = append(m.nodes, n)
	}
	for _, described := range code.Constants {
		c, ok := m.declare(described)
		if !ok {
			return false
		}
		m.constants = append(m.constants, c)
	}
	return true
}

// layouts gives, by operation, how many operands it has at least, and how many of those are nodes.
var layouts = [...]struct{ operands, parts int }{
	opVariable: {1, 0}, opLambda: {1, 1}, opApply: {2, 2}, opConstant: {1, 0}, opForall: {2, 2}, opLet: {2, 2},
	opProject: {3, 1}, opNumber: {1, 0}, opString: {1, 0}, opProof: {0, 0}, opSort: {1, 0},
}

func (m *Machine) decode(raw []int, texts []string, constants int) (*node, bool) {
	if len(raw) == 0 || slices.Min(raw) < 0 || raw[0] >= len(layouts) || len(raw) <= layouts[raw[0]].operands {
		return nil, false
	}
	n, operands := &node{op: op(raw[0])}, raw[1:]
	parts := operands[:layouts[n.op].parts]
	if n.op == opApply {
		parts = operands
	}
	for i, index := range parts {
		if index >= len(m.nodes) {
			return nil, false
		}
		part := m.nodes[index]
		loose := part.loose
		if n.op == opLambda || (n.op == opForall || n.op == opLet) && i == 1 {
			loose--
		}
		n.parts, n.loose = append(n.parts, part), max(n.loose, loose)
	}
	switch n.op {
	case opVariable:
		n.index, n.loose = operands[0], min(operands[0], maxDepth)+1
	case opConstant:
		n.index = operands[0]
		if n.index >= constants {
			return nil, false
		}
	case opProject:
		n.shape, n.index = Shape(operands[1]), operands[2]
	case opNumber, opString:
		if operands[0] >= len(texts) {
			return nil, false
		}
		n.shared = literal(n.op, texts[operands[0]])
	case opProof:
		n.shared = erased
	case opSort:
		n.shared = &value{kind: sortKind, n: int64(operands[0])}
	case opLambda, opApply, opForall, opLet:
	}
	if n.loose == 0 && n.shared == nil {
		n.shared = &value{kind: thunkKind, node: n}
	}
	return n, true
}

func literal(op op, text string) *value {
	if op == opString {
		return bytesOf(text)
	}
	if n, ok := new(big.Int).SetString(text, 10); ok {
		return wholeNumber(n)
	}
	return unknown()
}

func (m *Machine) declare(described Constant) (*constant, bool) {
	c := &constant{Constant: described}
	refs := slices.Clone(c.Rules)
	for i, constructor := range c.Constructors {
		refs, c.order = append(refs, constructor.Type), append(c.order, i)
	}
	if c.Kind == kindDefinition {
		refs = append(refs, c.Value)
	}
	if slices.ContainsFunc(refs, func(ref Ref) bool { return m.closed(ref) == nil }) || slices.Min(append([]int{c.Parameters, c.Major}, c.Fields...)) < 0 {
		return nil, false
	}
	slices.SortStableFunc(c.order, func(i, j int) int {
		a, b := c.Constructors[i], c.Constructors[j]
		return slices.Compare([]int{a.Recursive, a.Fields}, []int{b.Recursive, b.Fields})
	})
	c.value = &value{kind: partialKind, head: c}
	switch c.Kind {
	case kindDefinition:
		c.value = m.closed(c.Value)
	case kindType:
		c.value.kind = typeKind
	case kindPrimitive:
		c.primitive = primitiveNamed(c.Name)
		c.arity = c.primitive.arity
	case kindCases:
		c.arity = c.Major + 1 + len(c.Fields)
	case kindRecursor:
		c.arity = c.Major + 1
		return c, len(c.Rules) == len(c.Fields) && c.Parameters <= c.Major
	case kindConstructor:
		if len(c.Fields) != 1 {
			return nil, false
		}
		c.arity = c.Parameters + c.Fields[0]
		if c.arity == 0 {
			c.value = &value{kind: dataKind, n: int64(c.Tag)}
		}
		if c.arity == 0 && c.Shape == shapeNat {
			c.value = number(0)
		}
	}
	if c.arity == 0 && c.value.kind == partialKind {
		c.value = unknown()
	}
	return c, true
}

// closed returns the value of a closed node, or nil if there is none.
func (m *Machine) closed(ref Ref) *value {
	if ref < 0 || int(ref) >= len(m.nodes) {
		return nil
	}
	return m.nodes[ref].shared
}
