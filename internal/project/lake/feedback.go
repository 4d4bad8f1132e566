package lake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/prooftext"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// tryRequest is Lean's Qedmesh.Goals.TryRequest, with its hole.
type tryRequest struct {
	Hole   int    `json:"hole"`
	Source string `json:"source"`
	Goal   []byte `json:"goal"`
}

// tried is Lean's Qedmesh.Goals.Feedback.
type tried struct {
	Goals     []string   `json:"goals"`
	Errors    []string   `json:"errors"`
	Messages  []string   `json:"messages"`
	Limited   bool       `json:"limited"`
	Placement *placement `json:"placement"`

	spent time.Duration
}

// tryOn sends a worker a request to try tactics, and shortens the errors in its answer.
func (t *tried) tryOn(ctx context.Context, w *worker.Worker, request tryRequest, limits sandbox.Limits) (err error) {
	t.spent, err = w.Call(ctx, worker.OpTry, request, t, limits)
	for i, message := range t.Errors {
		t.Errors[i] = withoutDiagnostics(message)
	}
	return err
}

// withoutDiagnostics cuts off the hundreds of lines that follow the goal in an error of `grind`, which an editor folds away.
// It keeps those that name a limit.
func withoutDiagnostics(message string) string {
	kept, diagnostics, _ := strings.Cut(message, "\n[grind] ")
	for line := range strings.Lines(diagnostics) {
		if limit, found := strings.CutPrefix(strings.TrimSpace(line), "[limit] "); found {
			kept += "\n" + limit
		}
	}
	return kept
}

// Try implements project.Hole.
func (o *Hole) Try(ctx context.Context, source []byte, limit time.Duration) (project.Feedback, error) {
	lines, err := prooftext.Lines(project.WithoutBy(source))
	if err != nil {
		return project.Feedback{Errors: []string{err.Error()}}, nil //nolint:nilerr // the fault is the source's
	}
	source = []byte(strings.Join(lines, "\n"))
	hasty := *o
	hasty.limits = cpuLimits(limit)
	var said tried
	result, err := o.inQuarantine(ctx, source, func(ctx context.Context, w *worker.Worker, source []byte) (placement, error) {
		said = tried{}
		return hasty.try(ctx, w, source, &said)
	})
	feedback := project.Feedback{Goals: said.Goals, Errors: said.Errors, Messages: said.Messages, TimedOut: said.Limited, Spent: said.spent}
	switch {
	case errors.Is(err, sandbox.ErrLimit):
		return project.Feedback{TimedOut: true, Errors: []string{fmt.Sprintf("the tactics were stopped, and may or may not work: %v", err)}}, nil
	case worker.CutShort(err):
		return project.Feedback{Errors: []string{err.Error()}}, nil
	case err != nil:
		return project.Feedback{}, err
	case result.verdict.Outcome == verify.Accept:
		feedback.Closed = true
	case len(o.wants(result)) > 0:
		feedback.Errors = append(feedback.Errors, fmt.Sprintf("the tactics leave no goal, but use %s, which is still open", o.wants(result)[0]))
	case result.isDecided():
		feedback.Errors = append(feedback.Errors, cmp.Or(result.Objection, result.verdict.Reason))
		feedback.TimedOut = result.verdict.Outcome == verify.Undecided
	}
	for i, message := range feedback.Errors {
		feedback.Errors[i] = o.explainUnknownTactic(strings.TrimPrefix(message, "<proof>:"), lines)
	}
	return feedback, nil
}

// try runs tactics on a worker that has the file open. The result has a verdict only if they leave no goal and no error.
func (o *Hole) try(ctx context.Context, w *worker.Worker, source []byte, said *tried) (placement, error) {
	err := said.tryOn(ctx, w, tryRequest{o.info.Start, string(source), append([]byte{}, o.info.Certificate...)}, o.limits)
	if failure, failed := errors.AsType[*worker.LeanError](err); failed {
		said.Errors, err = []string{failure.Message}, nil
	}
	switch {
	case err != nil || len(said.Goals)+len(said.Errors) > 0:
		return placement{Objection: strings.Join(said.Errors, "\n")}, err
	case o.Unfillable() != "":
		return placement{verdict: rejected("the tactics leave no goal, but no proof can go here: " + o.Unfillable()).Verdict}, nil
	case said.Placement == nil: // the proof recurses, or serves several goals, so only its declaration can tell
		result, err := o.place(ctx, w, source)
		if result.Objection != "" {
			result.Objection = "in the whole declaration, at " + o.file.Path + ":" + result.Objection
		}
		return result, err
	case said.Placement.Objection != "":
		return placement{verdict: rejected(said.Placement.Objection).Verdict}, nil
	}
	return o.judge(ctx, *said.Placement)
}

// tacticModules says which import brings a well-known tactic that Lean itself lacks.
var tacticModules = map[string]string{
	"ring": "Mathlib.Tactic.Ring", "ring_nf": "Mathlib.Tactic.Ring", "linarith": "Mathlib.Tactic.Linarith", "nlinarith": "Mathlib.Tactic.Linarith",
	"positivity": "Mathlib.Tactic.Positivity", "norm_num": "Mathlib.Tactic.NormNum", "field_simp": "Mathlib.Tactic.FieldSimp",
	"tauto": "Mathlib.Tactic.Tauto", "gcongr": "Mathlib.Tactic.GCongr", "abel": "Mathlib.Tactic.Abel", "use": "Mathlib.Tactic.Use",
	"interval_cases": "Mathlib.Tactic.IntervalCases", "linear_combination": "Mathlib.Tactic.LinearCombination", "aesop": "Aesop",
}

// ImportFor implements project.Session.
func (s *session) ImportFor(tactic string) string {
	module, required := s.in.importFor(tactic)
	if !required {
		return ""
	}
	return module
}

// importFor returns the module of a well-known tactic, and whether the project requires its package.
func (o *Hole) importFor(tactic string) (module string, required bool) {
	module = tacticModules[tactic]
	wanted, _, _ := strings.Cut(module, ".")
	packages := ReadManifest(o.file.workspace.root.Lake).Packages
	return module, slices.ContainsFunc(packages, func(p Package) bool { return strings.EqualFold(p.Name, wanted) })
}

// explainUnknownTactic names the tactic that Lean calls unknown, and says where it comes from.
func (o *Hole) explainUnknownTactic(message string, lines []string) string {
	var line, column int
	if _, err := fmt.Sscanf(message, "%d:%d:", &line, &column); err != nil || !strings.Contains(message, "unknown tactic") || line < 1 || line > len(lines) {
		return message
	}
	text := []rune(lines[line-1])
	// Lean points at the word's second character, from 0.
	words := strings.FieldsFunc(string(text[min(max(column-1, 0), len(text)):]), func(r rune) bool { return strings.ContainsRune(" ;,[()]⟩", r) })
	if len(words) == 0 {
		return message
	}
	message = fmt.Sprintf("%d:%d: unknown tactic `%s`", line, column, words[0])
	switch module, required := o.importFor(words[0]); {
	case module == "":
		return message
	case required:
		return message + "; it needs `import " + module + "`"
	default:
		return message + "; it comes with " + strings.Split(module, ".")[0] + ", which this project does not require"
	}
}

// lemmasRequest is Lean's Qedmesh.Goals.SearchRequest, with its hole.
type lemmasRequest struct {
	Hole  int      `json:"hole"`
	Words []string `json:"words"`
	Limit int      `json:"limit"`
}

// notation maps an operator to a word of the constant that it stands for.
var notation = map[string]string{
	"+": "hadd", "-": "hsub", "*": "hmul", "/": "hdiv", "%": "hmod", "^": "hpow", "++": "happend", "::": "cons", "[]": "nil",
	"≤": "le", "<=": "le", "<": "lt", "∣": "dvd", "∈": "membership", "↔": "iff", "∧": "and", "∨": "or", "¬": "not", "∃": "exists", "==": "beq",
}

// forTactics matches the long lemmas that Lean generates for `split` and `fun_induction`, which nobody cites.
var forTactics = regexp.MustCompile(`\.(match_\d+\..*|(fun_cases|induct|mutual_induct)(_unfolding)?)$`)

// spareLemmas is how many more lemmas are asked for, to take the place of those.
const spareLemmas = 10

// Lemmas implements project.Hole.
func (o *Hole) Lemmas(ctx context.Context, words []string, limit int) (found []project.Lemma, err error) {
	request := lemmasRequest{Hole: o.info.Start, Words: []string{}, Limit: limit + spareLemmas}
	for word := range strings.FieldsFuncSeq(strings.Join(words, " "), func(r rune) bool { return strings.ContainsRune(" \t\r\n.,", r) }) {
		request.Words = append(request.Words, cmp.Or(notation[word], strings.ToLower(word)))
	}
	w, err := o.file.open(ctx, worker.Elaborator)
	if err != nil {
		return nil, err
	}
	defer w.Release()
	if err := w.LoadIndex(ctx, readLimits); err != nil {
		return nil, err
	}
	_, err = w.Call(ctx, worker.OpLemmas, request, &found, placeLimits)
	found = slices.DeleteFunc(found, func(lemma project.Lemma) bool { return forTactics.MatchString(lemma.Name) })
	return found[:min(len(found), limit)], err
}
