package lake

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/project/prooftext"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// blankable is a command as testdata/blanks/Spans.lean describes it.
type blankable struct {
	Start, Stop int
	Spans       []proofSpan
	Uses        []int
}

// proofSpan is a proof subterm, or tactics that close one goal.
type proofSpan struct {
	Start, Stop int
	IsTerm      bool
}

// What can become of a proof that is blanked. Anything else fails the test.
const (
	takenBack     = "listed, and took its text back"
	breaksCommand = "the command no longer compiles"
	undetermined  = "listed: without its text, its statement holds a metavariable"
	notInert      = "listed: its text is not accepted from others"
)

// TestBlankedProofsAreTakenBack puts a sorry in the place of random proof subterms and tactics. TEST_BLANK_FILES, a
// glob of files in one Lake project, and TEST_BLANK_SEEDS run it elsewhere. It writes a copy beside each, and removes that.
func TestBlankedProofsAreTakenBack(t *testing.T) {
	t.Parallel()
	seeds := must(strconv.Atoi(cmp.Or(os.Getenv("TEST_BLANK_SEEDS"), "2")))(t)
	var c *checkout
	paths := must(filepath.Glob(os.Getenv("TEST_BLANK_FILES")))(t)
	if os.Getenv("TEST_BLANK_FILES") == "" {
		c = newProject(t, map[string]string{"P/Varied.lean": string(must(os.ReadFile("testdata/blanks/Varied.lean"))(t))})
		paths = []string{filepath.Join(c.dir, "P/Varied.lean")}
	} else {
		require.NotEmpty(t, paths)
		c = open(t, Options{Dir: filepath.Dir(paths[0]), Data: t.TempDir(), Trusted: true})
	}
	counts := map[string]int{}
	for _, path := range paths {
		text, commands := worker.Normalize(string(must(os.ReadFile(path))(t))), c.blankables(t, path)
		for seed := range seeds {
			c.blankAndRestore(t, strings.TrimSuffix(path, ".lean")+fmt.Sprintf("Blanked%d.lean", seed), text, commands, seed, counts)
		}
	}
	t.Log(counts)
	require.Greater(t, counts[takenBack], counts[breaksCommand]+counts[undetermined]+counts[notInert])
}

func (c *checkout) blankables(t *testing.T, path string) (commands []blankable) {
	t.Helper()
	must(c.Read(t.Context(), filepath.ToSlash(relative(c.dir, path))))(t) // builds its imports
	run := exec.CommandContext(t.Context(), c.lean.Bin("lake"), "env", "lean", "--run", must(filepath.Abs("testdata/blanks/Spans.lean"))(t), path)
	run.Dir, run.Env, run.Stderr = c.root.Lake, c.lean.Env(), os.Stderr
	out, err := run.Output()
	require.NoError(t, err, "%s", out)
	require.NoError(t, json.Unmarshal(out, &commands), "%s", out)
	return commands
}

// chooseBlanks picks one span in each of as many commands as it can, of which none uses another.
func chooseBlanks(commands []blankable, random *rand.Rand) map[int]proofSpan {
	chosen, used := map[int]proofSpan{}, map[int]bool{}
	isChosen := func(i int) bool { return chosen[i].Stop > 0 }
	for _, i := range random.Perm(len(commands)) {
		if spans := commands[i].Spans; len(spans) > 0 && !used[i] && !slices.ContainsFunc(commands[i].Uses, isChosen) {
			chosen[i] = spans[random.IntN(len(spans))]
			for _, use := range commands[i].Uses {
				used[use] = true
			}
		}
	}
	return chosen
}

// blankAndRestore tries one seed. An odd one saves the file with CRLF.
func (c *checkout) blankAndRestore(t *testing.T, path, text string, commands []blankable, seed int, counts map[string]int) {
	t.Helper()
	chosen := chooseBlanks(commands, rand.New(rand.NewPCG(uint64(seed), 0)))
	var splices []prooftext.Splice
	for _, span := range chosen {
		splices = append(splices, prooftext.Splice{Start: span.Start, Stop: span.Stop, Text: blankFor(text, span)})
	}
	blanked := string(prooftext.Apply([]byte(text), splices))
	saved := blanked
	if seed%2 == 1 {
		saved = strings.ReplaceAll(blanked, "\n", "\r\n")
	}
	require.NoError(t, os.WriteFile(path, []byte(saved), 0o644))
	defer func() { require.NoError(t, os.Remove(path)) }()
	f := must(c.Read(t.Context(), filepath.ToSlash(relative(c.dir, path))))(t)
	failures := f.breakageErrors()

	shift := 0
	for i, command := range commands {
		span, isChosen := chosen[i]
		if !isChosen {
			continue
		}
		blank, first := blankFor(text, span), command.Start+shift
		start := span.Start + shift + strings.Index(blank, "sorry")
		shift += len(blank) - (span.Stop - span.Start)
		if hasErrorIn(failures, 1+strings.Count(blanked[:first], "\n"), 1+strings.Count(blanked[:command.Stop+shift], "\n")) {
			counts[breaksCommand]++
			continue
		}
		outcome, ok := restore(t, f, start, asSource(text, span))
		if assert.True(t, ok, "seed %d: %s\n%s\nin\n%s", seed, outcome, asSource(text, span), blanked[first:command.Stop+shift]) {
			counts[outcome]++
		}
	}
}

// blankFor keeps the word apart from the text around it.
func blankFor(text string, span proofSpan) string {
	if strings.ContainsAny(text[span.Start-1:span.Start], " \n") && strings.ContainsAny((text + "\n")[span.Stop:span.Stop+1], " \n") || text[span.Start] != '(' {
		return "sorry"
	}
	return "(sorry)"
}

// hasErrorIn reports whether one of the messages, each `line:column: text`, is about those lines.
func hasErrorIn(messages []string, first, last int) bool {
	return slices.ContainsFunc(messages, func(message string) bool {
		digits, _, _ := strings.Cut(message, ":")
		line, _ := strconv.Atoi(digits)
		return first <= line && line <= last
	})
}

var refusedSyntax = regexp.MustCompile("is not allowed in a proof from others|is not known to be safe|`let rec` declares")

// restore places a source in the hole at start. It returns what became of it, and whether that is in order.
func restore(t *testing.T, f *File, start int, source string) (outcome string, ok bool) {
	at := slices.IndexFunc(f.all, func(h holeInfo) bool { return f.inAuthorsText(h.Start) == start })
	if at < 0 {
		return "not listed", false
	}
	if strings.Contains(f.all[at].Unfillable, "metavariable") {
		return undetermined, true
	}
	check := must(f.at(f.all[at]).Place(t.Context(), []byte(source), nil))(t)
	switch {
	case check.Outcome == verify.Accept:
		return takenBack, true
	case refusedSyntax.MatchString(check.Reason):
		return notInert, true
	}
	return check.Reason, false
}

// asSource makes a tactic block of a span, and keeps its lines in their columns where it can.
func asSource(text string, span proofSpan) string {
	column := utf8.RuneCountInString(text[strings.LastIndexByte(text[:span.Start], '\n')+1 : span.Start])
	source := text[span.Start:span.Stop]
	first, rest, isLong := strings.Cut(source, "\n")
	margin := column
	for line := range strings.Lines(rest) {
		if strings.TrimSpace(line) != "" {
			margin = min(margin, len(line)-len(strings.TrimLeft(line, " ")))
		}
	}
	switch {
	case span.IsTerm && isLong:
		return "exact (\n  " + strings.Repeat(" ", column) + strings.ReplaceAll(source, "\n", "\n  ") + ")"
	case span.IsTerm:
		return "exact " + source
	case margin < column:
		return strings.Repeat(" ", margin) + first + strings.ReplaceAll("\n"+rest, "\n", "\n  ")
	}
	return strings.Repeat(" ", column) + source
}
