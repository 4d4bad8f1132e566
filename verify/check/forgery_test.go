package check

import (
	"encoding/binary"
	"strings"
)

// The tags of a certificate's records, as Tag in Certificate.lean numbers them.
const (
	tagNameString = iota
	_
	tagLevelSucc
	tagLevelMax
	_
	tagLevelParam
	tagBoundVariable
	tagSort
	tagConstant
	tagApplication
	tagLambda
	_
	_
	tagNatural
	_
	tagProjection
	tagTheorem
	tagDefinition
	_
	_
	_
	tagGoal
	tagProof
)

// A forgery is a certificate that no elaborator would write.
type forgery struct {
	bytes                []byte
	names, levels, terms int // how many are written
}

// References to earlier records, by position. Name and level 0 are built in.
type (
	name  int
	level int
	term  int
)

func newForgery() *forgery { return &forgery{bytes: []byte("QED\x01")} }

func (f *forgery) record(fields ...any) {
	for _, field := range fields {
		var number int
		switch field := field.(type) {
		case int:
			number = field
		case name:
			number = f.names - int(field)
		case level:
			number = f.levels - int(field)
		case term:
			number = f.terms - int(field)
		case string:
			f.bytes = append(binary.AppendUvarint(f.bytes, uint64(len(field))), field...)
			continue
		}
		f.bytes = binary.AppendUvarint(f.bytes, uint64(number))
	}
}

func (f *forgery) name(dotted string) name {
	var parent name
	for part := range strings.SplitSeq(dotted, ".") {
		f.record(tagNameString, parent, part)
		f.names++
		parent = name(f.names)
	}
	return parent
}

func (f *forgery) level(fields ...any) level {
	f.record(fields...)
	f.levels++
	return level(f.levels)
}

func (f *forgery) term(fields ...any) term {
	f.record(fields...)
	f.terms++
	return term(f.terms)
}

func (f *forgery) constant(dotted string, levels ...any) term {
	return f.term(append([]any{tagConstant, f.name(dotted), len(levels)}, levels...)...)
}

func (f *forgery) apply(function term, arguments ...term) term {
	for _, argument := range arguments {
		function = f.term(tagApplication, function, argument)
	}
	return function
}

// natural takes a number's bytes, least first.
func (f *forgery) natural(digits string) term { return f.term(tagNatural, digits) }

func (f *forgery) prove(statement, proof term) []byte {
	f.record(tagProof, 0, statement, proof)
	return f.bytes
}

// proveTrue proves True, by way of a function that ignores its argument.
func (f *forgery) proveTrue(typeOfArgument, argument term) []byte {
	ignore := f.term(tagLambda, typeOfArgument, f.constant("True.intro"))
	return f.prove(f.constant("True"), f.apply(ignore, argument))
}

func goalOf(proposition string) []byte {
	f := newForgery()
	f.record(tagGoal, 0, f.constant(proposition))
	return f.bytes
}
