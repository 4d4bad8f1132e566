package lemma

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// level says where a text needs parentheses.
type level int

const (
	loose level = iota
	application
	atomic
)

// text is a term as source.
type text struct {
	source string
	level  level
}

func (t text) at(wanted level) string {
	if t.level < wanted {
		return "(" + t.source + ")"
	}
	return t.source
}

// levelOf looks at the words of a template that stand outside all brackets.
func levelOf(template string) level {
	result, depth, startsWord := atomic, 0, true
	if strings.HasPrefix(template, "fun ") || strings.HasPrefix(template, "if ") || strings.HasPrefix(template, "match ") {
		return loose
	}
	for _, r := range template {
		switch {
		case depth == 0 && r == ' ':
			result = application
		case depth == 0 && startsWord && !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`_([#'"`, r):
			return loose
		case strings.ContainsRune("([{⟨", r):
			depth++
		case strings.ContainsRune(")]}⟩", r):
			depth--
		}
		startsWord = r == ' '
	}
	return result
}

var (
	placeholder = regexp.MustCompile(`_a\d+`)
	word        = regexp.MustCompile(`[\pL_][\pL\pN_']*`)
)

// scope names the variables of a case.
type scope struct {
	*Prover
	names map[*term]string
	taken map[string]bool
}

func (p *Prover) newScope() scope {
	s := scope{Prover: p, names: map[*term]string{}, taken: map[string]bool{}}
	for _, f := range p.symbols {
		s.reserve(word.FindAllString(f.Template, -1)...)
	}
	for _, sort := range p.sorts {
		s.reserve(word.FindAllString(sort.Text, -1)...)
	}
	return s
}

func (s scope) reserve(names ...string) {
	for _, name := range names {
		s.taken[name] = true
	}
}

func (s scope) inner() scope { return scope{s.Prover, maps.Clone(s.names), maps.Clone(s.taken)} }

// fresh takes the first of the names that is free, with a number if need be.
func (s scope) fresh(wanted ...string) string {
	for round := 0; ; round++ {
		for _, name := range wanted {
			if round > 0 {
				name += strconv.Itoa(round)
			}
			if !s.taken[name] {
				s.taken[name] = true
				return name
			}
		}
	}
}

// name gives a variable one that is usual for its sort.
func (s scope) name(x *term) string {
	widest := 0
	for _, c := range x.sort.constructors {
		widest = max(widest, len(c.arguments))
	}
	usual := "x y z w"
	switch {
	case x.sort.isFunction():
		usual = "f g"
	case x.sort.recursive && widest == 1:
		usual = "n m k l"
	case x.sort.recursive && widest == 2 && len(x.sort.constructors) == 2:
		usual = "xs ys zs ws"
	case x.sort.recursive:
		usual = "t u v"
	}
	s.names[x] = s.fresh(strings.Fields(usual)...)
	return s.names[x]
}

// hasVariable reports whether Lean can be expected to infer the parameters of a sort from a variable.
func (s scope) hasVariable(wanted *sort) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(s.names)), func(x *term) bool { return x.sort == wanted })
}

// isClaim reports whether a term is naturally written as a proposition.
func (s scope) isClaim(t *term) bool {
	return t.head != nil && (t.head.Proposition || t.head == s.branch && t.sort == s.yes.sort && slices.ContainsFunc(t.args, s.isClaim))
}

// value writes a term as data.
func (s scope) value(t *term) text {
	switch {
	case t.head == nil:
		return text{cmp.Or(s.names[t], "_"), atomic}
	case len(t.args) == 0 && strings.Contains(t.sort.Text, " ") && !t.sort.isFunction() && !s.hasVariable(t.sort):
		return text{"(" + s.fill(t).source + " : " + t.sort.Text + ")", atomic}
	case s.isClaim(t):
		return text{"decide " + s.claim(t, true).at(atomic), application}
	case t.head == s.branch:
		return text{"if " + s.claim(t.args[0], true).source + " then " + s.value(t.args[1]).source + " else " + s.value(t.args[2]).source, loose}
	}
	return s.fill(t)
}

func (s scope) fill(t *term) text {
	const successor = "_a0 + 1"
	base, offset := t, 0
	for ; base.isConstructed() && base.head.Template == successor; base = base.args[0] {
		offset++
	}
	if offset > 0 && base.isConstructed() {
		return text{strconv.Itoa(offset), atomic}
	}
	if offset > 0 {
		return text{s.value(base).at(application) + " + " + strconv.Itoa(offset), loose}
	}
	template := cmp.Or(t.head.Template, "_")
	own, words := levelOf(template), strings.Fields(template)
	source := placeholder.ReplaceAllStringFunc(template, func(name string) string {
		index, err := strconv.Atoi(name[2:])
		if err != nil || index >= len(t.args) {
			return name
		}
		if own == loose && len(words) == 3 && slices.Contains(words, name) { // an infix operator
			return s.value(t.args[index]).at(application)
		}
		argument := s.value(t.args[index]).at(atomic)
		if _, err := strconv.Atoi(argument); err == nil && strings.Contains(template, name+".") { // `2.pow` would not parse
			return "(" + argument + " : " + t.args[index].sort.Text + ")"
		}
		return argument
	})
	return text{source, own}
}

// claim writes that a term is true, or false.
func (s scope) claim(t *term, holds bool) text {
	switch {
	case t.head == s.equals:
		return s.equation(literal{t.args[0], t.args[1], holds})
	case !s.isClaim(t):
		return text{s.side(t) + " = " + strconv.FormatBool(holds), loose}
	case !holds:
		return text{"¬" + s.claim(t, true).at(application), loose}
	case t.head == s.branch:
		return text{"if " + s.claim(t.args[0], true).source + " then " + s.claim(t.args[1], true).source + " else " + s.claim(t.args[2], true).source, loose}
	}
	return s.fill(t)
}

// side writes a side of an equation.
func (s scope) side(t *term) string {
	written := s.value(t)
	if t.head == s.branch || t.isCall() && t.head.isMatch() || t.sort == s.yes.sort || t.sort.isFunction() {
		return written.at(application)
	}
	return written.source
}

func (s scope) equation(l literal) text {
	switch {
	case s.isTruth(l.right):
		return s.claim(l.left, (l.right == s.yes) == l.equal)
	case l.equal && (s.isClaim(l.left) || s.isClaim(l.right)):
		return text{s.claim(l.left, true).at(application) + " ↔ " + s.claim(l.right, true).at(application), loose}
	case l.equal:
		return text{s.side(l.left) + " = " + s.side(l.right), loose}
	}
	return text{s.side(l.left) + " ≠ " + s.side(l.right), loose}
}

// signature names a clause's variables and conditions, and writes all that follows the name in its `have`.
func (s scope) signature(c clause) string {
	var binders []string
	variables := leaves(c.sides()...)
	for i := 0; i < len(variables); {
		var names []string
		sort := variables[i].sort
		for ; i < len(variables) && variables[i].sort == sort; i++ {
			names = append(names, s.name(variables[i]))
		}
		binders = append(binders, "("+strings.Join(names, " ")+" : "+sort.Text+")")
	}
	for _, condition := range c[:len(c)-1] {
		binders = append(binders, "("+s.fresh("h")+" : "+s.equation(condition).source+")")
	}
	return strings.Join(append(binders, ":", s.equation(c[len(c)-1].negated()).source), " ")
}

// title names a lemma as Lean's library would: rev_append, plus_comm, sorted_insert_of_sorted.
func (p *Prover) title(c clause) string {
	conclusion := c[len(c)-1]
	left, right := conclusion.left, conclusion.right
	words := p.words(left)
	switch {
	case len(c) > 1:
		if left.head == nil {
			words = []string{"eq"}
		}
		words = append(append(words, "of"), p.words(c[0].left)...)
	case len(left.args) == 2 && left.head == right.head && left.size == right.size && left.size == 2*len(leaves(left))-1 && len(slices.Compact(words)) == 1:
		law := "left_comm"
		if left.size == 3 {
			law = "comm"
		} else if left.args[0].size != right.args[0].size {
			law = "assoc"
		}
		words = []string{words[0], law}
	case len(words) == 1 && len(leaves(left)) < len(left.args):
		words = append(words, "self")
	case len(words) == 1:
		words = append(append(words, "eq"), p.words(right)...)
	}
	if len(words) == 0 {
		return "key"
	}
	return strings.Join(words, "_")
}

// words names the head of a term, and that of its first argument which has one.
func (p *Prover) words(t *term) (words []string) {
	operators := map[string]string{"hAdd": "add", "hMul": "mul", "hSub": "sub", "hAppend": "append", "hPow": "pow", "ofNat": "num"}
	for part := range t.subterms {
		if part.head != nil && word.MatchString(part.head.Name) && len(words) < 2 {
			name := []rune(word.FindString(cmp.Or(operators[part.head.Name], part.head.Name)))
			name[0] = unicode.ToLower(name[0])
			words = append(words, string(name))
		}
	}
	return words
}
