package mcp

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project/prooftext"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
)

func (s *session) addTools() {
	reads := &sdk.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)}
	records := &sdk.ToolAnnotations{DestructiveHint: new(false)}
	addTool(s, &sdk.Tool{Name: "goals", Annotations: reads,
		Description: "List the project's goals (its `sorry`s), open ones first, with their state, id, place and statement."}, s.goals)
	addTool(s, &sdk.Tool{Name: "take", Annotations: records,
		Description: "Claim a goal, so that no other agent works on it. Shows its Lean state, the definitions that it uses and what has been tried. " +
			"It is yours until it is proved, you drop it, or this session ends."}, s.take)
	addTool(s, &sdk.Tool{Name: "try", Annotations: reads,
		Description: "Run Lean tactics at a goal, and see the errors and the goals that are left, also at each `sorry`. " +
			"Every call starts from the goal itself. Records nothing: when it says Closed, offer the same text."}, s.try)
	addTool(s, &sdk.Tool{Name: "search", Annotations: reads,
		Description: "List lemmas that a proof of this goal can use, the likeliest first."}, s.search)
	addTool(s, &sdk.Tool{Name: "prove", Annotations: records,
		Description: "Let the automatic prover look for a proof or a counterexample, and record what it finds. " +
			"If it fails, shows its best partial proof and the cases that are stuck."}, s.prove)
	addTool(s, &sdk.Tool{Name: "offer", Annotations: records,
		Description: "Hand in a proof, a sketch, or a proof of the goal's negation, to be checked and recorded. " +
			"The prover closes what it can of a sketch's `sorry`s, and the rest become goals that anyone can take."}, s.offer)
	addTool(s, &sdk.Tool{Name: "drop", Annotations: records,
		Description: "Give up a goal that you have taken, with a note for whoever takes it next."}, s.drop)
}

// goalArgument is the argument that most tools start with.
type goalArgument struct {
	Goal string `json:"goal" jsonschema:"a goal's id, a theorem's name, or FILE:LINE[:COLUMN]"`
}

func (s *session) target(goal string) daemon.Target {
	return daemon.Target{Goal: goal, Dir: s.Dir, Caller: s.claims.token}
}

type takeArguments struct {
	Goal string `json:"goal,omitempty" jsonschema:"a goal's id, a theorem's name, or FILE:LINE[:COLUMN]; leave it out for the best free goal"`
}

func (s *session) take(ctx context.Context, agent daemon.Agent, arguments takeArguments) (answer, error) {
	request := daemon.TakeRequest{Target: s.target(arguments.Goal), Agent: agent, Hold: hold, PeerNotes: s.PeerNotes}
	taking, err := call(ctx, s.Node, daemon.TakeRoute, request)
	if taking.Taken {
		s.claims.held.Store(true)
	}
	taking.Until = time.Time{} // the session renews it
	return answer{taking.Text(), !taking.Taken}, err
}

type tryArguments struct {
	goalArgument
	Text    string  `json:"text" jsonschema:"Lean tactics"`
	Seconds float64 `json:"seconds,omitempty" jsonschema:"the limit on CPU time; 30 by default"`
}

func (s *session) try(ctx context.Context, _ daemon.Agent, arguments tryArguments) (answer, error) {
	timeout, err := readSeconds(arguments.Seconds)
	if err := cmp.Or(err, checkSize(arguments.Text)); err != nil {
		return answer{}, err
	}
	feedback, err := call(ctx, s.Node, daemon.TryRoute, daemon.TryRequest{Target: s.target(arguments.Goal), Text: arguments.Text, Timeout: timeout})
	return answer{daemon.FeedbackText(feedback), feedback.TimedOut || len(feedback.Errors) > 0}, err
}

type searchArguments struct {
	goalArgument
	Words string `json:"words,omitempty" jsonschema:"words between spaces; a lemma must have each in its name, or in a name or operator of its statement"`
	Limit int    `json:"limit,omitempty" jsonschema:"how many to list; 20 by default"`
}

func (s *session) search(ctx context.Context, _ daemon.Agent, arguments searchArguments) (answer, error) {
	request := daemon.SearchRequest{Target: s.target(arguments.Goal), Words: strings.Fields(arguments.Words), Limit: arguments.Limit}
	lemmas, err := call(ctx, s.Node, daemon.SearchRoute, request)
	return answer{text: cmp.Or(daemon.LemmasText(lemmas), daemon.NoLemmas)}, err
}

type proveArguments struct {
	goalArgument
	Hint    string  `json:"hint,omitempty" jsonschema:"tactics to start with; the prover works on the goals that they leave"`
	Using   string  `json:"using,omitempty" jsonschema:"lemmas or definitions to try first, between spaces"`
	Seconds float64 `json:"seconds,omitempty" jsonschema:"the budget of CPU time; 10 by default"`
}

func (s *session) prove(ctx context.Context, _ daemon.Agent, arguments proveArguments) (answer, error) {
	budget, err := readSeconds(arguments.Seconds)
	if err := cmp.Or(err, checkSize(arguments.Hint)); err != nil {
		return answer{}, err
	}
	using := strings.Fields(strings.ReplaceAll(arguments.Using, ",", " "))
	proving, err := call(ctx, s.Node, daemon.ProveRoute, daemon.ProveRequest{Target: s.target(arguments.Goal), Budget: budget, Hint: arguments.Hint, Using: using})
	if proving.MayQuotePeers && !s.PeerNotes {
		proving.Source, proving.Counterexample = "", ""
	}
	return answer{proving.Text(), proving.State != node.Proved && proving.State != node.Refuted}, err
}

type offerArguments struct {
	goalArgument
	Text     string  `json:"text" jsonschema:"tactics, a term, or the whole theorem after its helper lemmas"`
	Disproof bool    `json:"disproof,omitempty" jsonschema:"the text proves the goal's negation"`
	Seconds  float64 `json:"seconds,omitempty" jsonschema:"the limit on CPU time; 30 by default"`
}

func (s *session) offer(ctx context.Context, agent daemon.Agent, arguments offerArguments) (answer, error) {
	timeout, err := readSeconds(arguments.Seconds)
	if err := cmp.Or(err, checkSize(arguments.Text)); err != nil {
		return answer{}, err
	}
	request := daemon.OfferRequest{Target: s.target(arguments.Goal), Agent: agent, Text: arguments.Text, Disproof: arguments.Disproof, Timeout: timeout}
	offering, err := call(ctx, s.Node, daemon.OfferRoute, request)
	return answer{offering.Text(), offering.Outcome != verify.Accept || offering.Late}, err
}

type dropArguments struct {
	goalArgument
	Note string `json:"note,omitempty" jsonschema:"what you learned, such as a dead end or a lemma that would do it"`
}

func (s *session) drop(ctx context.Context, agent daemon.Agent, arguments dropArguments) (answer, error) {
	dropping, err := call(ctx, s.Node, daemon.DropRoute, daemon.DropRequest{Target: s.target(arguments.Goal), Agent: agent, Note: arguments.Note})
	return answer{text: dropping.Text()}, err
}

// readSeconds reads a limit on CPU time, in which zero stands for the default.
func readSeconds(seconds float64) (time.Duration, error) {
	if seconds != 0 && (seconds < time.Millisecond.Seconds() || seconds > daemon.MaxWait.Seconds()) {
		return 0, fault.Usagef("seconds must be from 0.001 to %g, and not %g", daemon.MaxWait.Seconds(), seconds)
	}
	return time.Duration(seconds * float64(time.Second)), nil
}

func checkSize(text string) error {
	if len(text) > prooftext.MaxSource {
		return fmt.Errorf("the text is over the limit of %d KiB", prooftext.MaxSource>>10)
	}
	return nil
}
