package lemma

import (
	"cmp"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/prover/lists"
)

// Plan is the outline of a proof, with the lemmas that it needs, each after those that it uses.
type Plan struct {
	Lemmas []Lemma
	Proof  Step
}

// Lemma is one `have`.
type Lemma struct {
	Name      string
	Signature string // its binders, a colon and its statement
	Proof     Step
}

// Step is the proof of one goal. If none of its closers works, its tactic leaves goals for its cases.
type Step struct {
	Closers []string // the tidiest first
	Tactic  string   // empty in a leaf
	Arms    []string // the patterns of `with | … =>`, if it takes any
	Cases   []Step
	Each    *Step // if set, stands for all the cases, however many
	Else    *Step // if set, takes over where the tactic does not apply
	Quick   bool  // if the closers fail, the leaf is not worth a search
	// Rising says that each closer does more than the one before, so that none is tried after one that ran out.
	Rising bool
}

// planner writes proofs as tactics.
type planner struct {
	*Prover
	root   scope
	titles map[*lemma]string
	plan   Plan
}

// context is what a case of a proof can refer to.
type context struct {
	scope
	hypotheses  []string // the induction's
	generalized []*term  // the holes that those take, in order
}

func (p *Prover) plan(found *proof) *Plan {
	w := &planner{Prover: p, root: p.newScope(), titles: map[*lemma]string{}}
	own := w.root.inner()
	w.root.reserve(p.theory.Taken...)
	for _, l := range found.lemmas() {
		w.state(l, own.inner())
	}
	var variables []*term
	for _, v := range p.theory.Variables {
		if x := p.read(v.Term, p.variable); x != nil {
			w.root.names[x], variables = v.Name, append(variables, x)
		}
	}
	w.plan.Proof = w.step(found, context{scope: w.root}, variables)
	if len(p.theory.Introduced) > 0 {
		w.plan.Proof = Step{Tactic: "intro " + strings.Join(p.theory.Introduced, " "), Cases: []Step{w.plan.Proof}}
	}
	return &w.plan
}

// uses lists what all the leaves of a proof rest on.
func (f *proof) uses() []use {
	all := f.why.uses()
	for _, c := range f.cases {
		all = append(all, c.uses()...)
	}
	return all
}

// lemmas lists those that a proof needs and that have a proof of their own, each after those that it uses.
func (f *proof) lemmas() (all []*lemma) {
	var visit func(*proof)
	visit = func(f *proof) {
		for _, u := range f.uses() {
			if u.lemma != nil && u.lemma.proof != nil && !slices.Contains(all, u.lemma) {
				visit(u.lemma.proof)
				all = append(all, u.lemma)
			}
		}
	}
	visit(f)
	return all
}

// state adds a lemma to the plan.
func (w *planner) state(l *lemma, s scope) {
	w.titles[l] = w.root.fresh(w.title(l.clause))
	signature := s.signature(l.clause)
	w.plan.Lemmas = append(w.plan.Lemmas, Lemma{w.titles[l], signature, w.step(l.proof, context{scope: s}, leaves(l.clause.sides()...))})
}

// splitsOnlyConditions reports whether grind can be expected to find a proof's case splits itself.
func (w *planner) splitsOnlyConditions(f *proof) bool {
	return !slices.ContainsFunc(f.cases, func(c proofCase) bool { return !w.isTruth(c.value) || !w.splitsOnlyConditions(c.proof) })
}

func (w *planner) step(f *proof, c context, variables []*term) (step Step) {
	if w.splitsOnlyConditions(f) {
		step.Closers = w.closers(f, c)
	}
	switch {
	case f.subject == nil:
		return step
	case f.induction:
		step.Tactic = "induction " + c.names[f.subject]
		c.generalized = w.generalized(f, variables)
		for i, hole := range c.generalized {
			if i == 0 {
				step.Tactic += " generalizing"
			}
			step.Tactic += " " + c.names[w.variable(hole.sort, hole.index)]
		}
	case f.subject.sort == w.yes.sort:
		step.Tactic = "by_cases " + c.inner().fresh("h") + " : " + c.claim(f.subject, true).source
	case f.subject.isVariable():
		step.Tactic = "cases " + c.names[f.subject]
	default:
		step.Tactic = "cases " + c.inner().fresh("h") + " : " + c.value(f.subject).source
	}
	for _, one := range f.cases {
		inner := c
		inner.scope = c.inner()
		if !f.subject.isVariable() || w.isTruth(one.value) {
			inner.fresh("h")
		}
		if !w.isTruth(one.value) {
			step.Arms = append(step.Arms, inner.bind(f.subject, one))
		}
		step.Cases = append(step.Cases, w.step(one.proof, inner, nil))
	}
	return step
}

// bind names what a case brings in, and returns its pattern. A sole smaller field takes the name of the variable.
func (c *context) bind(subject *term, one proofCase) string {
	words := []string{one.value.head.Name}
	smaller := slices.DeleteFunc(slices.Clone(one.value.args), func(field *term) bool { return field.sort != subject.sort })
	for _, field := range one.value.args {
		if len(smaller) == 1 && smaller[0] == field && subject.isVariable() {
			c.names[field] = c.names[subject]
		} else {
			c.name(field)
		}
		words = append(words, c.names[field])
	}
	for range one.hypotheses {
		c.hypotheses = append(slices.Clip(c.hypotheses), c.fresh("ih"))
		words = append(words, c.hypotheses[len(c.hypotheses)-1])
	}
	return strings.Join(words, " ")
}

// generalized returns the holes that some use of an induction hypothesis fills with another term than their variable.
func (w *planner) generalized(f *proof, variables []*term) (holes []*term) {
	uses := f.uses()
	for _, b := range w.opening(variables) {
		changes := func(u use) bool { return u.induction != nil && u.instance.of(b.to) != u.induction.unchanged.of(b.to) }
		if slices.ContainsFunc(uses, changes) {
			holes = append(holes, b.to)
		}
	}
	return holes
}

// ingredients are what a leaf uses, as source.
type ingredients struct {
	definitions, rewrites, hypotheses, instances []string
	assumes                                      bool // it uses a hypothesis of the lemma, or a case
}

func (w *planner) ingredients(f *proof, c context) (in ingredients) {
	add := func(list *[]string, item string) {
		if item != "" {
			*list = lists.AppendNew(*list, item)
		}
	}
	applied := func(name string, holes []*term, instance substitution) {
		for _, hole := range holes {
			name += " " + c.value(cmp.Or(instance.of(hole), hole)).at(atomic)
		}
		if len(holes) > 0 {
			add(&in.instances, name)
		}
	}
	in.definitions = lists.AppendNew(in.definitions, w.theory.Opened...)
	for _, u := range f.uses() {
		switch title := w.titles[u.lemma]; {
		case u.definition != nil:
			add(&in.definitions, u.definition.Unfold)
		case u.induction != nil:
			add(&in.hypotheses, c.hypotheses[u.induction.place])
			applied(c.hypotheses[u.induction.place], c.generalized, u.instance)
		case title != "":
			if !slices.Contains(in.rewrites, title) && !slices.Contains(in.rewrites, "← "+title) {
				add(&in.rewrites, map[bool]string{true: "← "}[u.backward]+title)
			}
			var holes []*term
			for _, b := range w.opening(leaves(u.lemma.clause.sides()...)) {
				holes = append(holes, b.to)
			}
			applied(title, holes, u.instance)
		case u.assumption > 0:
			in.assumes = true
		}
	}
	return in
}

// definitions are all the project's in the theory.
func (w *planner) definitions() []string {
	all := slices.Clone(w.theory.Opened)
	for _, f := range w.theory.Symbols {
		if f.Unfold != "" {
			all = lists.AppendNew(all, f.Unfold)
		}
	}
	return all
}

// maxInlineInstances is how many instances of lemmas one call of grind is given.
const maxInlineInstances = 6

// closers returns the tactics that may prove a case. Lean's simp and grind do not rewrite just as Go does,
// so the later ones are told the very instances that are needed.
func (w *planner) closers(f *proof, c context) (closers []string) {
	in := w.ingredients(f, c)
	add := func(head string, facts ...[]string) {
		if all := slices.Concat(facts...); len(all) > 0 {
			head += " [" + strings.Join(all, ", ") + "]"
		}
		closers = lists.AppendNew(closers, head)
	}
	if f.subject == nil {
		if !in.assumes {
			add("simp", in.definitions, in.rewrites, in.hypotheses)
		}
		if !in.assumes && len(in.hypotheses) == 1 {
			add("simp", in.definitions, in.rewrites, []string{"← " + in.hypotheses[0]})
		}
		add("simp_all", in.definitions)
	}
	grind := "grind"
	if len(w.theory.Opened) > 0 { // which may be reducible, and grind refuses those
		grind += " +lax"
	}
	add(grind, in.definitions)
	if f.subject != nil {
		return closers
	}
	// simp knows spellings that grind does not, such as Nat.pow.
	lastResort := "simp_all [" + strings.Join(w.definitions(), ", ") + "] <;> grind"
	if len(in.instances) == 0 {
		return append(closers, lastResort)
	}
	if len(in.instances) <= maxInlineInstances {
		add(grind, in.definitions, in.instances)
	}
	// grind would go on instantiating the lemmas in its context, and drown in laws such as commutativity.
	var general []string
	if len(c.generalized) > 0 {
		general = slices.Clone(c.hypotheses)
	}
	for _, l := range w.plan.Lemmas {
		general = append(general, l.Name)
	}
	add("have := "+strings.Join(in.instances, "\nhave := ")+"\nclear "+strings.Join(general, " ")+"\n"+grind+" (ematch := 20) (gen := 20)", in.definitions)
	return append(closers, lastResort)
}
