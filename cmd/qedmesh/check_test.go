package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/verify"
)

func TestCheckFiles(t *testing.T) {
	t.Parallel()
	u := userIn(t, t.TempDir())
	u.write("le but.lean", "theorem t : 1 = 1 := sorry")
	u.write("Good.lean", "\ufefftheorem t : 1 = 1 := by\r\n  rfl\r\n")
	u.write("Bad.lean", `theorem t : 1 = 1 := by fail "\x1b[2J"`)
	u.write("Slow.lean", "set_option maxHeartbeats 999999999 in theorem t : 1 = 1 := by repeat skip")

	require.Equal(t, verify.Verdict{Outcome: verify.Accept},
		decode[verify.Verdict](u.run("check", "le but.lean", "Good.lean", "--theorem", "t", "--json")))
	bad := u.run("check", "--theorem", "t", "le but.lean", "Bad.lean")
	require.Equal(t, 1, bad.status)
	require.Contains(t, bad.stdout, "reject: Bad.lean:1:24")
	require.NotContains(t, bad.stdout, "\x1b")
	slow := u.run("check", "le but.lean", "Slow.lean", "--theorem", "t", "--timeout", "1ms")
	require.Equal(t, 3, slow.status)
	require.Contains(t, slow.stdout, "raise --timeout")

	u.run("check", "le but.lean", "Good.lean").fails(2, "--theorem NAME")
	u.run("check", "le but.lean", "Absent.lean", "--theorem", "t").fails(2, "read the proof", "Absent.lean")
	u.write("lean-toolchain", "leanprover/lean4:v4.0.0")
	u.run("check", "le but.lean", "Good.lean", "--theorem", "t").fails(2, "elan toolchain install leanprover/lean4:v4.0.0")
}

func TestCheckStdin(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{"Work/Base.lean": "def seven := 7"})
	line := func(proof string) string {
		const head = `import Work.Base\ntheorem t : seven = 7 := `
		return `{"goal": "` + head + `sorry", "proof": "` + head + proof + `", "theorem": "t"}` + "\n"
	}
	command := u.program("check", "--stdin", "--json")
	command.Stdin = strings.NewReader(line("sorry") + line("rfl"))
	said := u.finish(command)
	require.Equal(t, `{"verdict":"reject","reason":"the proof rests on sorry"}`+"\n"+`{"verdict":"accept","reason":""}`+"\n", said.stdout, said.stderr)
	require.Equal(t, 1, said.status)
}

func TestExportedProofIsRecheckedInAnotherCheckout(t *testing.T) {
	t.Parallel()
	prover := newUser(t, oneEasyGoal)
	prover.run("run", "--until-idle", "--yield=false").must()
	prover.run("export", "Work.B:*").fails(1, "no such proof")
	exported := decode[[]struct{ Path, Recommendation string }](prover.run("export", "--json"))
	require.Len(t, exported, 1)
	require.Equal(t, "accept_candidate", exported[0].Recommendation)
	text := prover.read(exported[0].Path)
	require.Contains(t, text, `"source_revision": "`+strings.TrimSpace(prover.git("rev-parse", "HEAD"))+`"`)

	reviewer := prover.fork()
	check := func(text string) result {
		reviewer.write("result.json", text)
		return reviewer.run("check", "result.json", "--json")
	}
	require.Equal(t, verify.Accept, decode[verify.Verdict](check(text)).Outcome)
	_, err := os.Stat(filepath.Join(reviewer.home, "data"))
	require.ErrorIs(t, err, os.ErrNotExist, "checking makes no node")

	tampered := check(strings.Replace(text, `"source": "`, `"source": "sorry -- `, 1))
	require.Equal(t, 1, tampered.status)
	require.Contains(t, tampered.stdout, "not what the author signed")

	reviewer.write("Work/A.lean", "theorem easy (n : Nat) : n + 1 = n := by sorry\n")
	elsewhere := check(text)
	require.Equal(t, 3, elsewhere.status)
	require.Contains(t, elsewhere.stdout, "no open goal of that name")
}
