package reserved

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/config/manifest"
	"github.com/qedmesh/qedmesh/internal/forge"
	"github.com/qedmesh/qedmesh/node"
)

const source = `-- Upstream has added these two lines
-- since the patches below were made.
namespace N
theorem bound : 1 < 2 := by
  sorry

@[blueprint "tagged" (discussion := 40)]
theorem two_lt : 2 < 3 := by
  have h : True := sorry
  sorry
end N
`

var file = node.File{Path: "lean/P/A.lean", Goals: []node.Goal{
	{Subject: crdt.Subject{Task: "P.A:N.bound"}, Line: 5},
	{Subject: crdt.Subject{Task: "P.A:N.two_lt#00aa11"}, Line: 9},
}}

// reservedIn returns the short names of the goals that are reserved, with the file saved in both ways.
func reservedIn(t *testing.T, leaveAlone manifest.Goals, activity forge.Activity) (names string) {
	t.Helper()
	root := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(root, "lean/P"), 0o700))
	require.NoError(t, os.MkdirAll(filepath.Join(root, "blueprint/src"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(root, "blueprint/src/web.tex"), []byte(`\begin{lemma}\label{lem:é}\lean{N.bound}\discussion{41}\end{lemma}`), 0o600))
	older := func(string, string) string { return "theorem N.two_lt : 2 < 3 := sorry\n" }
	var reasons [2]map[crdt.Task]string
	for i, text := range []string{source, strings.ReplaceAll(source, "\n", "\r\n")} {
		require.NoError(t, os.WriteFile(filepath.Join(root, file.Path), []byte(text), 0o600))
		reasons[i] = NewRules(Checkout{root, "lean", older}, leaveAlone, activity).Reasons(file)
	}
	require.Equal(t, reasons[0], reasons[1])
	for _, goal := range file.Goals {
		if reasons[0][goal.Task] != "" {
			names += " " + strings.TrimPrefix(string(goal.Task.Declaration()), "P.A:N.")
		}
	}
	return strings.TrimSpace(names)
}

const (
	fillsBound = "@@ -1,5 +1,5 @@\n namespace N\n theorem bound : 1 < 2 := by\n-  sorry\n+  decide\n \n @[blueprint \"tagged\" (discussion := 40)]"
	addsLemma  = "@@ -2,3 +2,6 @@\n theorem bound : 1 < 2 := by\n   sorry\n+\n+theorem fresh : True := by\n+  trivial\n \n"
)

func TestAPullRequestReservesTheDeclarationsThatItEdits(t *testing.T) {
	for patch, want := range map[string]string{
		fillsBound: "bound",
		addsLemma:  "",
		"@@ -7,3 +7,4 @@ theorem\n   have h : True := sorry\n+  skip\n   sorry\n end N\n\\ No newline at end of file": "two_lt",
		"@@ -1,3 +1,3 @@\n lines that\n-  sorry\n+  rfl\n have gone since\n":                                          "",
		"": "bound two_lt",
	} {
		require.Equal(t, want, reservedIn(t, manifest.Goals{}, forge.Activity{
			Pulls:   []forge.Page[forge.Pull]{{Items: []forge.Pull{{Number: 7, Author: "ada", Head: "abc"}}}},
			Changes: map[string][]forge.FileChange{"abc": {{Path: file.Path, Patch: patch}, {Path: "Other.lean"}}},
		}), patch)
	}
}

func TestAClaimedIssueReservesWhatItIsAbout(t *testing.T) {
	for _, test := range []struct {
		number     int
		text, want string
	}{
		{1, "Prove an upper bound. See https://example.org/two_lt/#top", ""},
		{1, "Prove `bound`", "bound"},
		{1, "Fill in N.bound, and two_lt.", "bound two_lt"},
		{1, "Prove M.two_lt and two_lt_three", ""},
		{1, "```lean\r\ntheorem bound : 1 < 2 := by\r\n  exact two_lt\r\n```", "bound"},
		{1, "[Lemma 2](https://example.org/blueprint/sect1.html#lem:%C3%A9)", "bound"},
		{1, "https://example.org/blueprint/sect1.html#tagged.", "two_lt"},
		{1, "https://example.org/docs/find/#doc/N.bound", "bound"},
		{1, "[Here](https://github.com/o/r/blob/main/lean/P/A.lean#L4-L5)", "bound"},
		{1, "https://github.com/o/r/blob/0123abc/lean/P/A.lean#L1", "two_lt"},
		{40, "Easy", "two_lt"},
		{41, "Easy", "bound"},
	} {
		claim := forge.Claim{Number: test.number, Holder: "ada", Text: test.text}
		require.Equal(t, test.want, reservedIn(t, manifest.Goals{}, forge.Activity{Issues: []forge.Page[forge.Claim]{{Items: []forge.Claim{claim}}}}), test.text)
	}
}

func TestTheManifestReservesWhatItNames(t *testing.T) {
	for pattern, want := range map[string]string{
		"P.A:N.two_lt": "two_lt", "N.two_lt": "two_lt", "N.b*": "bound", "P.A:*": "bound two_lt", "lean/P/*.lean": "bound two_lt", "P.B:*": "",
	} {
		read, err := manifest.Parse([]byte("[goals]\nleave_alone = [\"" + pattern + "\"]"))
		require.NoError(t, err)
		require.Equal(t, want, reservedIn(t, read.LeaveAlone, forge.Activity{}), pattern)
	}
}

func FuzzPeoplesText(f *testing.F) {
	f.Add(source, fillsBound)
	f.Add("", addsLemma+"@@ -0\n+\n-\n@@ -999999999\n+ x")
	f.Fuzz(func(t *testing.T, text, patch string) {
		for _, line := range touchedLines(text, patch) {
			require.True(t, 1 <= line && line <= strings.Count(text, "\n")+1)
		}
		_, found := indexClaims([]forge.Claim{{Number: 1, Text: patch}}).about("")
		require.False(t, found, "an example has no name to be claimed by")
	})
}
