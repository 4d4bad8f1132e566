package answer

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var whole = Place{Declaration: "Demo.goal", Above: "theorem known : 1 = 1 := rfl\n\ntheorem goal (n : Nat) : P n := by\n  "}

// replies use ´ for the backquote.
var replies = []struct{ name, reply, first string }{
	{"a fence", "Here it is:\n´´´lean\nintro h\nsimp\n´´´\nThat should do.", "intro h\nsimp"},
	{"lean4", "´´´Lean4\n  omega\n´´´", "omega"},
	{"no language", "´´´\nomega\n´´´", "omega"},
	{"one line", "Try ´´´simp [f]´´´ here.", "simp [f]"},
	{"one word", "´´´omega´´´", "omega"},
	{"tildes", "~~~lean\nomega\n~~~", "omega"},
	{"a fence in a list", "1. Do this:\n   ´´´lean\n   cases n\n   · rfl\n   ´´´", "cases n\n· rfl"},
	{"the last fence", "´´´lean\nsimp\n´´´\nNo, rather:\n´´´lean\nomega\n´´´", "omega"},
	{"Lean before other fences", "´´´lean\nomega\n´´´\n´´´\n⊢ True\n´´´\n´´´sh\nlake build\n´´´", "omega"},
	{"bare", "intro h\nexact h\n", "intro h\nexact h"},
	{"bare with by", "by\n  intro h\n  exact h", "intro h\nexact h"},
	{"bare with :=", ":= by simp", "simp"},
	{"bare among sentences", "Sure! The proof is:\n\ninduction n\n· rfl\n\nThis uses induction.", "induction n\n· rfl"},
	{"quoted", "This follows from ´omega´.", "omega"},
	{"tags", "<answer>omega</answer>", "omega"},
	{"a term", "Nat.add_comm a b", "exact Nat.add_comm a b"},
	{"a function", "fun h => by\n  simp\n  omega", "exact fun h => by\n  simp\n  omega"},
	{"CRLF, BOM, tabs and colour", "\ufeff\x1b[1m´´´lean\r\ncases n with\r\n| zero =>\r\n\trfl\r\n´´´\x1b[0m", "cases n with\n| zero =>\n  rfl"},
	{"comments", "´´´lean\n-- no sorry here\nsimp /- a /- b -/ c -/ [f] -- why\nexact g \"--\"\n´´´", "simp                   [f]\nexact g \"--\""},
	{"open in", "´´´lean\nopen Nat in\nsimp\n´´´", "open Nat in\nsimp"},

	{"a theorem", "´´´lean\nimport Std\n\n/-- Doc. -/\n@[simp] theorem goal (n : Nat := 3) : P n := by\n  intro h\n  simp\n\n#print axioms goal\n´´´", "intro h\nsimp"},
	{"a bare theorem", "The answer:\ntheorem goal : P := by simp\nHope that helps!", "simp"},
	{"a theorem by a term", "theorem goal : P :=\n  f x", "exact f x"},
	{"a let in the statement", "theorem goal : let x := 1; x = 1 := by\n  rfl", "rfl"},
	{"a match in the statement", "theorem goal : match n with\n  | 0 => True\n  | _ => True := by\n  split <;> trivial", "split <;> trivial"},
	{"equations", "theorem goal : ∀ n, P n\n  | 0 => rfl\n  | n + 1 => by simp", "exact fun\n  | 0 => rfl\n  | n + 1 => by simp"},
	{"arms after by", "theorem goal : P := by induction n with\n  | zero => rfl\n  | succ n ih => simp", "induction n with\n| zero => rfl\n| succ n ih => simp"},
	{"a renamed theorem", "example : P := by\n  omega", "omega"},
	{"a command after it", "theorem goal : P := by\n  omega\nend Demo", "omega"},
	{
		"helpers",
		"theorem known : 1 = 1 := sorry\nlemma unused : R := r\nlemma base : Q 0 := q\nlemma step (k : Nat) : Q k := by\n  simp [base]\n" +
			"theorem goal : P := by\n  simp [step, known]\ntheorem later : S := s",
		"have base : Q 0 := by\n  exact q\nhave step (k : Nat) : Q k := by\n  simp [base]\nsimp [step, known]",
	},

	{"reasoning", "<think>\n´´´lean\nsimp\n´´´\n</think>\nomega", "omega"},
	{"reasoning with no first tag", "maybe simp\n</think>\n\nomega", "omega"},
	{"channels", "<|channel|>analysis<|message|>hm<|end|><|channel|>final<|message|>omega<|return|>", "omega"},
	{"cut short in reasoning", "<think>Try\n´´´lean\nomega\n´´´\nBut wait, if n", "omega"},
	{"cut short in a fence", "´´´lean\nintro h\nsimp [Nat.", "intro h\nsimp [Nat."},

	{"a tool call", `{"name": "Write", "arguments": {"path": "A.lean", "content": "theorem goal : P := by\n  omega\n"}}`, "omega"},
	{"a tagged call", "I will write it.\n<tool_call>\n" + `{"name": "prove", "arguments": "{\"proof\": \"omega\"}"}` + "\n</tool_call>", "omega"},
	{"a call in a fence", "´´´json\n" + `{"proof": "´´´lean\nomega\n´´´"}` + "\n´´´", "omega"},
	{"a call in XML", "<function=Write>\n<parameter=path>A.lean</parameter>\n<parameter=content>\ntheorem goal : P := by\n  omega\n</parameter>\n</function>", "omega"},
	{"an answer and a call", "omega\n<tool_call>" + `{"name": "Read", "arguments": {"path": "A.lean"}}` + "</tool_call>", "omega"},

	{"nothing", " \n", ""},
	{"an empty fence", "´´´lean\n´´´", ""},
	{"a refusal", "I'm sorry, but I cannot prove this.", ""},
	{"only reasoning", "<think>let me see", ""},
	{"a call that only reads", `{"name": "Read", "arguments": {"file_path": "A.lean"}}`, ""},
	{"the question again", "´´´lean\ntheorem goal : P := by\n  sorry\n´´´", ""},
	{"a statement alone", "´´´lean\ntheorem goal : P\n´´´", ""},
}

func quoted(reply string) string { return strings.ReplaceAll(reply, "´", "`") }

func TestTheProofIsFoundIfThereIsOne(t *testing.T) {
	for _, c := range replies {
		t.Run(c.name, func(t *testing.T) {
			require.Equal(t, c.first, append(Proofs(quoted(c.reply), whole), "")[0])
		})
	}
}

func TestOtherProofsInAReplyComeAfterTheLikeliest(t *testing.T) {
	require.Equal(t, []string{"intro h\nsimp [Nat.", "intro h", "omega"}, Proofs(quoted("´´´lean\nomega\n´´´\n´´´lean\nintro h\nsimp [Nat."), whole))
}

func TestAWholeTheoremIsCutDownToAnInnerHole(t *testing.T) {
	const start = "theorem goal : P := by\n  induction n with\n  | zero =>"
	const rest = "\n  | succ n ih => grind\n"
	require.Equal(t, []string{"intro h\nsimp"}, Proofs(start+"\n    intro h\n    simp"+rest, Place{"goal", start + "\n    "}))
	require.Equal(t, []string{"rfl"}, Proofs(start+" rfl"+rest, Place{"goal", start + " "}))

	const step = "theorem goal : P := by\n  have h : Q :="
	require.Equal(t, []string{"intro x\nomega"}, Proofs(step+" by\n    intro x\n    omega\n  exact f h", Place{"goal", step + " "}))
}

func TestAnUnknownTacticBecomesAHole(t *testing.T) {
	for _, c := range []struct{ proof, at, want string }{
		{"intro h\nnlinarith [f a,\n  g b]\nexact h", "2:1", "intro h\nsorry\nexact h"},
		{"· ring_nf\n  simp", "1:3", "· sorry\n  simp"},
		{"exact ⟨é, by norm_num [a, b], f (by ring)⟩", "1:14", "exact ⟨é, by sorry, f (by ring)⟩"},
		{"exact f (by ring) h", "1:13", "exact f (by sorry) h"},
		{"have h : P := by linarith\nexact h", "1:18", "have h : P := by sorry\nexact h"},
		{"simp", "2:1", "simp"},
	} {
		mended, changed := WithoutUnknown(c.proof, "<proof>:"+c.at+": unknown tactic")
		require.Equal(t, c.want, mended)
		require.Equal(t, c.want != c.proof, changed)
	}
}

func TestAProofSurvivesEveryWrapping(t *testing.T) {
	line := rapid.SampledFrom([]string{"simp [f]", "· omega", "  exact ⟨1, rfl⟩", "| succ n ih =>", "have h : a = b := by", "  Nat.le_refl _", "rw [← h]"})
	rapid.Check(t, func(t *rapid.T) {
		proof := strings.Join(append([]string{"intro n"}, rapid.SliceOfN(line, 0, 6).Draw(t, "lines")...), "\n")
		reply := proof
		for _, wrap := range []func(string) string{
			func(s string) string { return "theorem goal (n : Nat) : P n := by\n" + indent(s) },
			func(s string) string { return "So:\n```lean\n" + s + "\n```\nDone." },
			func(s string) string {
				call, _ := json.Marshal(map[string]string{"name": "Write", "content": s})
				return string(call)
			},
			func(s string) string { return "<think>```lean\ndecide\n```</think>" + s },
			func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		} {
			if rapid.Bool().Draw(t, "wrap") {
				reply = wrap(reply)
			}
		}
		require.Equal(t, []string{proof}, Proofs(reply, whole))
	})
}

func FuzzProofs(f *testing.F) {
	for _, c := range replies {
		f.Add(quoted(c.reply), whole.Above+"have h : Q :=")
	}
	f.Fuzz(func(t *testing.T, reply, above string) {
		proofs := Proofs(reply, Place{"goal", above})
		require.LessOrEqual(t, len(proofs), MaxProofs)
		for _, proof := range proofs {
			require.NotEmpty(t, strings.Fields(proof))
			require.True(t, utf8.ValidString(proof))
			require.NotRegexp(t, controls, proof)
			mended, _ := WithoutUnknown(proof, fmt.Sprintf("<proof>:%d:%d: unknown tactic", len(above)%4, len(reply)%20))
			require.True(t, utf8.ValidString(mended))
		}
	})
}

// BenchmarkProofs reads a megabyte of each thing that a model can get stuck repeating.
func BenchmarkProofs(b *testing.B) {
	for _, stutter := range []string{"```", "```lean\n```\n", "/-", "\"", "(", "theorem a : b := c\n", "<think>", `{"a":`, "simp\n", "A. \n`", "\n| a"} {
		reply := strings.Repeat(stutter, maxBytes/len(stutter))
		b.Run(stutter, func(b *testing.B) {
			for b.Loop() {
				Proofs(reply, whole)
			}
		})
	}
}
