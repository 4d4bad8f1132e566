// Package blueprint reads a project's informal plan: leanblueprint's LaTeX, and LeanArchitect's
// attributes. It runs neither LaTeX nor Lean. All that it returns is somebody else's text.
package blueprint

import (
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/usertext"
	"github.com/qedmesh/qedmesh/verify/leantext"
)

// Limits on what is kept of one entry.
const (
	MaxProof = 8 << 10 // bytes
	MaxUses  = 64
)

// Entry is what a blueprint says of one Lean declaration.
type Entry struct {
	Label    string
	Proof    string   // the informal one, in LaTeX
	Uses     []string // the declarations that its statement and proof are meant to use, by their full names
	Issue    int      // the number of the issue in which it is discussed, or zero
	NotReady bool     // its authors say that the plan for it is unfinished
}

// Blueprint holds the entries, by the full names of their declarations.
type Blueprint map[string]Entry

// item is a theorem or a definition as it is written.
type item struct {
	label        string
	declarations []string
	proof        string
	labels       []string // of what it uses
	names        []string // of what it uses, as Lean source would write them in the namespace
	namespace    string
	issue        int
	notReady     bool
}

// Builder gathers a blueprint from several files. The zero value is ready.
type Builder struct{ items []*item }

// Build resolves the labels and names by which entries use each other.
func (b *Builder) Build() Blueprint {
	labelled, declared := map[string][]string{}, map[string]bool{}
	for _, it := range b.items {
		if it.label != "" {
			labelled[it.label] = append(labelled[it.label], it.declarations...)
		}
		for _, name := range it.declarations {
			declared[name] = true
		}
	}
	blueprint := Blueprint{}
	for _, it := range b.items {
		var uses []string
		for _, label := range it.labels[:min(len(it.labels), 4*MaxUses)] {
			uses = addUses(uses, labelled[label]...)
		}
		for _, name := range it.names {
			uses = addUses(uses, resolve(name, it.namespace, declared))
		}
		proof := asText(it.proof)
		for _, name := range it.declarations {
			entry := blueprint[name]
			if entry.Proof == "" {
				entry.Proof = proof
			}
			if entry.Label == "" {
				entry.Label = it.label
			}
			entry.Uses = slices.DeleteFunc(addUses(entry.Uses, uses...), func(used string) bool { return used == name })
			entry.Issue, entry.NotReady = max(entry.Issue, it.issue), entry.NotReady || it.notReady
			blueprint[name] = entry
		}
	}
	return blueprint
}

// addUses adds those of the names that are new, up to MaxUses.
func addUses(uses []string, names ...string) []string {
	for _, name := range names[:min(len(names), MaxUses)] {
		if len(uses) < MaxUses && !slices.Contains(uses, name) && leantext.IsName(name) {
			uses = append(uses, name)
		}
	}
	return uses
}

// resolve returns the innermost of the blueprint's declarations that name may mean in a namespace, or else name itself.
func resolve(name, namespace string, declared map[string]bool) string {
	for namespace != "" && !declared[leantext.Qualify(namespace, name)] {
		namespace = namespace[:max(0, strings.LastIndexByte(namespace, '.'))]
	}
	return leantext.Qualify(namespace, name)
}

// asText makes a proof fit to show: at most MaxProof bytes, with no indentation, no runs of
// blank lines, and nothing that a terminal would obey.
func asText(proof string) string {
	const cutMark = " […]"
	var lines []string
	for line := range strings.Lines(proof[:min(len(proof), 4*MaxProof)]) {
		line = strings.TrimSpace(usertext.Plain(line))
		if line != "" || len(lines) > 0 && lines[len(lines)-1] != "" {
			lines = append(lines, line)
		}
	}
	text := strings.TrimSpace(strings.Join(lines, "\n"))
	if len(text) > MaxProof {
		return strings.ToValidUTF8(text[:MaxProof-len(cutMark)], "") + cutMark
	}
	return text
}
