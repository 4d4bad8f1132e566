package forge

import (
	"crypto/rand"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node/outbox"
)

// Convention is how a kind of repository wants its pull requests.
type Convention struct {
	// GroupSize is the most proofs in one pull request. They are all in one file.
	GroupSize int
	// Describe words a pull request. Each call must name a new branch, since a
	// branch stands for one pull request for ever.
	Describe func(proofs []project.Proof) (Proposal, error)
	// BranchPrefix starts every branch that Describe names.
	BranchPrefix string
	// GoalsOf, if set, reads the goals of anybody's pull request, and whether it splits them.
	GoalsOf func(title, body string) (goals []crdt.Task, split bool)
	// QueuePrefix, if set, starts the branches PREFIX<goal>/…, which hold proofs that
	// wait for a pull request. Upstream takes no other proof from its own repository.
	QueuePrefix string
	// MaxQueued is how many pull requests from those branches upstream lets one author have open.
	MaxQueued int
	// TurnedAway lists the labels with which upstream closes a pull request that may be opened again later.
	TurnedAway []string
	// Workflow is the file of the CI workflow whose runs Caps.Runs limits.
	Workflow string
	Caps     outbox.Caps
	// Author's empty fields are taken from the GitHub account, or else from git's settings.
	Author git.Person
}

// Rules is what upstream's qedmesh.toml says about pull requests. A limit that is nil stays the convention's.
type Rules struct {
	MaxOpen, MaxOpenTotal, MaxProofs *int
	Axioms                           []string // the project's own that a proof may rest on
	Reduced                          bool     // proofs from open lemmas are wanted
}

// signature ends the text of every pull request. It names the tool, and all that the check took on trust.
func (r Rules) signature(reduced bool) string {
	const mostNamed = 20
	var own string
	if count := len(r.Axioms); count > mostNamed {
		own = fmt.Sprintf(", and %d of the project's own", count)
	} else if count > 0 {
		names := make([]string, count)
		for i, name := range r.Axioms {
			names[i] = "`" + plain(name) + "`"
		}
		own = ", and the project's own " + strings.Join(names, ", ")
	}
	opening := "The check"
	if reduced {
		opening = "Apart from those lemmas, the check"
	}
	return opening + " allowed no axiom beyond `propext`, `Classical.choice` and `Quot.sound`" + own + ".\n\n" +
		"Made by [qedmesh](https://github.com/qedmesh/qedmesh), an automatic prover.\n"
}

// Proposal is the wording of a pull request.
type Proposal struct {
	Branch, Title, Body string
	// QueueBranch, if set, replaces Branch for a user who pushes to upstream itself.
	QueueBranch string
}

const lakePrefix = "qedmesh/"

// Lake returns the convention for a project that has none of its own. The
// caps are sized for a maintainer who reviews by hand.
func Lake() Convention {
	return Convention{
		GroupSize:    20,
		Describe:     describeLake,
		BranchPrefix: lakePrefix,
		Caps:         outbox.Caps{Open: 20, Runs: -1, Own: 3},
	}
}

func describeLake(proofs []project.Proof) (Proposal, error) {
	module, first, _ := strings.Cut(string(proofs[0].Goal.Task), ":")
	title := fmt.Sprintf("Prove %d goals in %s", len(proofs), plain(module))
	if len(proofs) == 1 {
		title = fmt.Sprintf("Prove %s in %s", plain(first), plain(module))
	}
	summary := "Replaces `sorry` with proofs that qedmesh found. The Lean kernel has checked each one, and the changed file builds."
	if proofs[0].Repair {
		title, module = fmt.Sprintf("Repair %d proofs", len(proofs)), "repairs"
		summary = "Mends proofs that no longer compile, and changes no statement. The Lean kernel has checked each one in its place."
		if len(proofs) == 1 {
			title = "Repair " + plain(first)
		}
	}
	var body strings.Builder
	body.WriteString(summary + "\n\n")
	for _, proof := range proofs {
		fmt.Fprintf(&body, "- `%s`, found by `%s` with `%s`\n", plain(string(proof.Goal.Task)), label(proof.Agent), label(proof.Lane))
	}
	slug := strings.Trim(notInBranch.ReplaceAllString(clip(module, 60), "-"), "-")
	branch := path.Join(lakePrefix, strings.TrimPrefix(slug+"-"+strings.ToLower(rand.Text()[:8]), "-"))
	return Proposal{Branch: branch, Title: clip(title, 200), Body: body.String()}, nil
}

// markReduced rewords a proposal whose proofs rest on open lemmas, and names those.
func (p *Proposal) markReduced(reductions []project.Reduction) {
	if len(reductions) == 0 {
		return
	}
	p.Title = clip(p.Title, 180) + " from open lemmas"
	p.Body += "\nThese proofs use lemmas that still have a `sorry`, so their goals are proved only once those lemmas are:\n\n"
	for _, reduction := range reductions {
		names := make([]string, len(reduction.RestsOn))
		for i, lemma := range reduction.RestsOn {
			names[i] = "`" + plain(string(lemma)) + "`"
		}
		p.Body += fmt.Sprintf("- `%s` rests on %s\n", plain(string(reduction.Task)), strings.Join(names, ", "))
	}
}

var (
	notInBranch = regexp.MustCompile(`[^A-Za-z0-9_]+`)
	// Without these, a name can neither leave a code span nor mention a user.
	notPlain = regexp.MustCompile("[\\p{C}\\p{Z}`@<>]+")
)

// plain makes somebody else's text safe in a title, a body or a commit message.
func plain(text string) string { return clip(notPlain.ReplaceAllString(text, "_"), 300) }

// label is plain for a peer's text. It also removes # and :, since "fixes:#1" in a commit message would close an issue.
func label(text string) string { return strings.NewReplacer("#", "_", ":", "_").Replace(plain(text)) }

func clip(text string, runes int) string {
	all := []rune(text)
	return string(all[:min(len(all), runes)])
}
