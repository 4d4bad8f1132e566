package repair

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/xrash/smetrics"

	"github.com/qedmesh/qedmesh/internal/project"
)

// maxRenames is how many names are tried for one that is gone.
const maxRenames = 6

var (
	unknownName = regexp.MustCompile("^(?:[Uu]nknown (?:constant|identifier)|Invalid field `[^`]*`: The environment does not contain) [`']([^`]+?)[`'](?:\\s|,|$)")
	deprecated  = regexp.MustCompile("^`[^`]+` has been deprecated(?s:.*?)[Uu]se `([^`\\s]+)` instead")
	// projections matches what may follow a lemma's name as if it were a part of it.
	projections = regexp.MustCompile(`(\.(mp|mpr|symm|trans|left|right|elim|\d))+$`)
)

// renames replace a name that Lean no longer knows by the nearest ones that it does.
func (m *mender) renames(ctx context.Context, d draft, f failure) (edits []edit) {
	match := unknownName.FindStringSubmatch(f.Message)
	if match == nil {
		return nil
	}
	gone, at := projections.ReplaceAllString(match[1], ""), f.Span
	isField := strings.HasPrefix(f.Message, "Invalid field")
	if written := d.at(at); isField {
		field := strings.LastIndex(written, lastPart(gone))
		if field < 0 {
			return nil
		}
		at = span{Start: at.Start + field, Stop: at.Start + field + len(lastPart(gone))}
	} else {
		at.Stop -= len(projections.FindString(written))
	}
	for _, name := range m.namesLike(ctx, gone) {
		replacement := name.Written
		if isField {
			replacement = lastPart(name.Full)
		}
		if len(edits) < maxRenames && (!isField || namespace(name.Full) == namespace(gone)) {
			edits = append(edits, edit{splice: replace(at, replacement), sure: len(edits) == 0})
		}
	}
	return edits
}

// maxVariants is how many names are tried for one that exists, but no longer fits.
const maxVariants = 3

// variants replace the lemma that the failing tactic applies by its nearest neighbours, since a name may have moved on to another statement.
func (m *mender) variants(ctx context.Context, d draft, f failure) (edits []edit) {
	tactic := f.tactic()
	if tactic == nil || f.leftOpen || unknownName.MatchString(f.Message) || !slices.Contains([]string{"exact", "apply", "refine"}, tactic.Kind) {
		return nil
	}
	names := descendants(tactic, kindName)
	if len(names) == 0 || names[0].Start != tactic.Children[0].Start || !looksGlobal.MatchString(d.at(names[0].Span)) {
		return nil
	}
	old := d.at(names[0].Span)
	for _, name := range m.namesLike(ctx, old) {
		if len(edits) < maxVariants && !strings.HasSuffix(name.Full, old) {
			edits = append(edits, edit{splice: replace(names[0].Span, name.Written)})
		}
	}
	return edits
}

// namesLike lists the names in scope that one may have become, the likeliest first.
func (m *mender) namesLike(ctx context.Context, gone string) []project.Name {
	if _, known := m.similar[gone]; !known && m.err == nil {
		var names []project.Name
		names, m.err = m.proof.SimilarNames(ctx, gone)
		slices.SortStableFunc(names, func(a, b project.Name) int { return cmp.Compare(likeness(gone, b.Full), likeness(gone, a.Full)) })
		m.similar[gone] = names
	}
	return m.similar[gone]
}

// likeness scores how probably one name has become another, by the words and the letters that they share.
func likeness(old, name string) float64 {
	oldWords, words := wordsOf(lastPart(old)), wordsOf(lastPart(name))
	shared := 0.0
	for _, word := range oldWords {
		if slices.Contains(words, word) {
			shared++
		} else if slices.Contains(wordsOf(namespace(name)), word) {
			shared += 0.5
		}
	}
	score := 2*shared/float64(len(oldWords)+len(words)) + smetrics.Jaro(lastPart(old), lastPart(name))/2
	if strings.HasSuffix(namespace(name), namespace(old)) {
		score += 0.2
	}
	return score
}

func wordsOf(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '_' || r == '.' || r == '\'' })
}

func lastPart(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

func namespace(name string) string { return strings.TrimSuffix(name, lastPart(name)) }

// closest orders names by their likeness to old, which it leaves out.
func closest(old string, names []string) []string {
	names = slices.DeleteFunc(names, func(name string) bool { return name == old })
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(likeness(old, b), likeness(old, a)) })
	return names[:min(len(names), maxRenames)]
}

// unfoldings add the deprecated definitions that the proof meets to the failing tactic's list, since lemmas now speak only of their successors.
func unfoldings(d draft, f failure) []edit {
	tactic := f.tactic()
	if tactic == nil || len(d.Outdated) == 0 {
		return nil
	}
	names := strings.Join(d.Outdated, ", ")
	if items := descendants(tactic, "simpLemma", "grindParam"); len(items) > 0 {
		return plain(insert(items[0].Start, names+", "))
	}
	if slices.Contains([]string{"simp", "simp_all", "grind"}, d.at(tactic.Span)) {
		return plain(insert(tactic.Stop, " ["+names+"]"))
	}
	return nil
}

// deprecations replace each deprecated name in the failing tactic by its successor.
func deprecations(d draft, f failure) (edits []edit) {
	within := d.Proof
	if tactic := f.tactic(); tactic != nil {
		within = tactic.Span
	}
	for _, said := range slices.Concat(d.Errors, d.Warnings) {
		match := deprecated.FindStringSubmatch(said.Message)
		if match == nil || !encloses(within, said.Span) {
			continue
		}
		name := span{Start: said.Start, Stop: said.Stop - len(projections.FindString(d.at(said.Span)))}
		if field := name.Stop - len(lastPart(d.at(name))); !strings.Contains(d.at(name), ".") || !looksGlobal.MatchString(d.at(name)) {
			edits = append(edits, edit{splice: replace(span{Start: field, Stop: name.Stop}, lastPart(match[1]))})
		}
		edits = append(edits, edit{splice: replace(name, match[1]), sure: true})
	}
	return edits
}
