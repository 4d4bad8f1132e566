package eval

import (
	"slices"
	"strconv"
	"strings"
)

// source writes a value as a Lean term, which needs no parentheses as an argument.
func (m *Machine) source(t, v *value) string {
	text := m.bare(t, v)
	if strings.ContainsAny(text, " -@") && !strings.ContainsAny(text[:1], `[#("'`) {
		return "(" + text + ")"
	}
	return text
}

func (m *Machine) bare(t, v *value) string {
	m.enter()
	defer m.leave()
	m.force(t)
	switch {
	case m.isDecision(t):
		return "_"
	case t.kind == sortKind && t.n == 0:
		return []string{"False", "True"}[m.bit(m.decide(v))]
	case t.kind == sortKind:
		return "Nat"
	case t.kind == forallKind:
		return m.functionSource(t, m.expect(nativeKind, v).native)
	}
	require(t.kind == typeKind)
	first := field(t.args, 0)
	switch name := t.head.Name; {
	case name == "Char":
		return quote(m.text(m.encodeText(listOf([]*value{v}))), "'")
	case name == "String":
		return quote(m.text(v), `"`)
	case name == "List":
		return "[" + m.items(first, v) + "]"
	case name == "Array":
		return "#[" + m.items(first, v) + "]"
	case name == "ByteArray":
		return "ByteArray.mk #[" + m.items(namedType("UInt8"), v) + "]"
	case name == "Prod":
		_, parts := m.open(shapeData, v)
		return "(" + m.bare(first, field(parts, 0)) + ", " + m.bare(field(t.args, 1), field(parts, 1)) + ")"
	case m.force(v).kind != numberKind:
		return m.dataSource(t, m.expect(dataKind, v))
	case wordWidths[name] > 0 && strings.HasPrefix(name, "Int"):
		half := m.power(number(2), number(wordWidths[name]-1))
		v = m.subtract(m.remainder(m.add(v, half), m.add(half, half)), half)
	}
	return strings.Replace(m.rational(v).RatString(), "/", " / ", 1)
}

func quote(text, mark string) string {
	quoted := strconv.Quote(text)
	return mark + strings.ReplaceAll(quoted[1:len(quoted)-1], "'", `\'`) + mark
}

func (m *Machine) items(t, list *value) string {
	var items []string
	for _, element := range m.elements(list) {
		items = append(items, m.bare(t, element))
	}
	return strings.Join(items, ", ")
}

func (m *Machine) dataSource(t, v *value) string {
	require(v.n >= 0 && int(v.n) < len(t.head.Constructors))
	constructor, rest := t.head.Constructors[v.n], m.constructorType(t, int(v.n))
	words := []string{constructor.Name}
	if !constructor.Plain {
		words = append([]string{"@" + constructor.Name}, slices.Repeat([]string{"_"}, min(t.head.Parameters, len(t.args)))...)
	}
	for _, field := range v.args {
		word, domain := "(by decide)", m.expect(forallKind, rest).domain()
		if field.kind != proofKind {
			word = m.source(domain, field)
		}
		words, rest = append(words, word), rest.instantiate(field)
	}
	return strings.Join(words, " ")
}

func (m *Machine) functionSource(t *value, f *native) string {
	switch {
	case f.text == "x + 1":
		return "fun x => Nat.succ x"
	case f.text != "":
		return "fun x => " + f.text
	case f.otherwise == nil:
		f.call(m.input(t.domain(), size{}))
	}
	require(len(f.entries) > 0)
	otherwise := m.bare(t.instantiate(f.entries[0][0]), f.otherwise)
	var exceptions strings.Builder
	for _, entry := range f.entries {
		if there := m.bare(t.instantiate(entry[0]), entry[1]); there != otherwise {
			exceptions.WriteString("if x = " + m.bare(t.domain(), entry[0]) + " then " + there + " else ")
		}
	}
	if exceptions.Len() == 0 {
		return "fun _ => " + otherwise
	}
	return "fun x => " + exceptions.String() + otherwise
}
