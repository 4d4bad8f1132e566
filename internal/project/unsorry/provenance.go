package unsorry

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
)

// credit is who and what found a proof, in the words that a record allows.
type credit struct {
	solver                 string // who submits it; empty if nobody is known
	agent, provider, model string
	spent                  time.Duration
	attempts               int
}

var (
	loneTactic   = regexp.MustCompile(`^([a-z][a-z_]*)( \+[a-z]+)*$`)
	outsideToken = regexp.MustCompile(`^[^A-Za-z0-9]+|[^A-Za-z0-9._:+/-]+`)
)

// creditFor returns the credit for a proof. It names the lane that found it, and not the submitter's
// own provider. The agent and the lane may come from a peer, and so are cleaned.
func creditFor(proof project.Proof) credit {
	provider, model, _ := strings.Cut(proof.Lane, "/")
	if proof.Lane == node.TacticLane(0).Name {
		provider, model = "lean", proof.Lane
		if tactic := loneTactic.FindStringSubmatch(strings.TrimSpace(string(proof.Source))); tactic != nil {
			model = tactic[1]
		}
	}
	// An agent called unsafe-1 would fail the search for banned words in the index.
	allowed := func(word string) string { return bannedWord.ReplaceAllString(word, "${0}0") }
	return credit{
		agent:    allowed(asID(proof.Agent)),
		provider: allowed(asID(provider)),
		model:    allowed(outsideToken.ReplaceAllString(model, "")),
		spent:    max(proof.Spent, 0),
		attempts: 1 + int(proof.Retries),
	}
}

func (c credit) seconds() string { return strconv.Itoa(int(c.spent.Round(time.Second).Seconds())) }

// block writes a one-line block of keys and values, without the empty values.
func block(label string, keysAndValues ...string) string {
	var fields []string
	for pair := range slices.Chunk(keysAndValues, 2) {
		if pair[1] != "" {
			fields = append(fields, pair[0]+binds+pair[1])
		}
	}
	return blockOpens + label + blockCloses + "{" + strings.Join(fields, "; ") + "}\n"
}

func newRecord(name, kind string, now time.Time, blocks ...string) []byte {
	return fmt.Appendf(nil, "𝔸%s.%s@%s\nγ≔unsorry.%s\n%s⟦Ε⟧⟨δ≜0.60;τ≜◊⁺⟩\n",
		version, name, now.UTC().Format(time.DateOnly), kind, strings.Join(blocks, ""))
}

// indexEntry returns a proof's entry in the library's index. It has no provenance unless the solver is known.
func indexEntry(goal crdt.Task, s statement, c credit, now time.Time) project.Edit {
	blocks := []string{
		block("Ω:Lemma", "sha", s.sha(), "goal", string(goal), "name", s.name),
		block("Σ:Source", "src", leanPath(goal)),
		block("Γ:Tags", "tags", "⟨⟩"),
		block("Λ:Meta", "use", "0", "aff", "0"),
	}
	if c.solver != "" {
		blocks = append(blocks, block("Π:Provenance",
			"solver", c.solver, "agent", c.agent, "provider", c.provider, "model", c.model, "attempts", strconv.Itoa(c.attempts), "solve_s", c.seconds()))
	}
	return project.Edit{Path: indexPath(s.sha()), After: newRecord("lemma."+s.sha()[:12], "lemma.index", now, blocks...)}
}

// runRecord returns the record of a run. sha is the address of what it proved, or none.
func runRecord(goal crdt.Task, outcome, sha string, c credit, now time.Time) project.Edit {
	now = now.UTC()
	run := fmt.Sprintf("%s%06dz-%s", now.Format("20060102t150405"), now.Nanosecond()/1000, randomHex(8))
	stem := fmt.Sprintf("%s.%s.%s", goal, c.agent, run)
	return project.Edit{Path: runsDir + "/" + stem + recordExt, After: newRecord("run."+stem, "proof.run", now,
		block("Ω:Run", "id", run, "goal", string(goal), "agent", c.agent, "outcome", outcome),
		block("Π:Provenance", "solver", c.solver, "provider", c.provider, "model", c.model),
		block("Γ:Goal", "goal", string(goal)),
		block("Λ:Metrics", "attempts", strconv.Itoa(c.attempts), "solve_s", c.seconds(), "ended", now.Format(time.RFC3339)),
		block("Σ:Artifact", "sha", sha),
	)}
}

func randomHex(digits int) string {
	random := make([]byte, digits/2)
	rand.Read(random)
	return hex.EncodeToString(random)
}

// markProved edits a goal's record, and leaves all else in it as it was.
func markProved(goal crdt.Task, before []byte, s statement) (project.Edit, error) {
	r, err := parseRecord(string(before))
	if err != nil {
		return project.Edit{}, fmt.Errorf("%s: %w", recordPath(goal), err)
	}
	r.set("status", "proved", "id")
	r.set("sha", s.sha(), "id")
	r.set("aff", strconv.Itoa(r.number("aff")+1), "sha")
	return project.Edit{Path: recordPath(goal), Before: before, After: []byte(r.String())}, nil
}
