package main

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/config/settings"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/node"
)

const (
	modelKey = "hunter2-of-this-test"
	// No search guesses these factors.
	factorGoal = "import Work.Composite\n\ntheorem hard : Composite 998244369987710541 := by\n  sorry\n"
	composite  = "def Composite (n : Nat) : Prop := ∃ a b, 1 < a ∧ 1 < b ∧ a * b = n\n"
	factors    = "refine ⟨1000000007, 998244363, ?_⟩"
)

// newModelUser has one goal that tactics leave, and a PATH with no real model on it.
// A stand-in of each program is there, and notes any call in calls.
func newModelUser(t *testing.T) (u *user, bin string) {
	u, bin = newUser(t, map[string]string{"Work/Hard.lean": factorGoal, "Work/Composite.lean": composite}), t.TempDir()
	for _, name := range []string{"git", "lean"} {
		program, err := exec.LookPath(name)
		require.NoError(t, err)
		require.NoError(t, os.Symlink(program, filepath.Join(bin, name)))
	}
	for _, name := range []string{"claude", "codex", "gemini"} {
		require.NoError(t, os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\necho \"$0 $1\" >>\"${0%/*}/calls\"\n"), 0o700))
	}
	u.env = slices.DeleteFunc(u.env, func(entry string) bool {
		return !slices.ContainsFunc([]string{asProgram, "XDG_", "QEDMESH_", "UNSORRY_", "HOST_SYS", "GIT_", "ELAN_"}, func(ours string) bool { return strings.HasPrefix(entry, ours) })
	})
	u.env = append(u.env, "PATH="+bin, "HOME="+u.home, "MODEL_KEY="+modelKey, settings.Variable("budget")+"=300ms")
	return u, bin
}

// modelServer is an OpenAI-compatible server on loopback.
type modelServer struct {
	*httptest.Server
	mutex   sync.Mutex
	prompts []string
	replies []string // taken in turn; with none left it answers 429
}

func newModelServer(t *testing.T) *modelServer {
	s := &modelServer{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if r.Method == http.MethodGet {
			fmt.Fprint(w, `{"data": [{"id": "small"}]}`)
			return
		}
		body, _ := io.ReadAll(r.Body)
		s.prompts = append(s.prompts, string(body))
		if len(s.replies) == 0 {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
			fmt.Fprintf(w, `{"error": {"message": "No quota for %s"}}`, r.Header.Get("Authorization")[len("Bearer "):])
			return
		}
		text, _ := json.Marshal(s.replies[0])
		s.replies = s.replies[1:]
		fmt.Fprintf(w, `{"model": "small-v2", "usage": {"total_tokens": 100}, "choices": [{"message": {"content": %s}}]}`, text)
	}))
	t.Cleanup(s.Close)
	return s
}

// next returns the prompts since it was last called, and sets the replies to come.
func (s *modelServer) next(replies ...string) (prompts []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	prompts, s.prompts, s.replies = s.prompts, nil, replies
	return prompts
}

func TestAModelProvesWhatTacticsLeaveButOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	u, bin := newModelUser(t)
	server := newModelServer(t)
	lane := "openai:small key-env=MODEL_KEY url=" + server.URL
	u.env = append(u.env, "OPENAI_BASE_URL="+server.URL+"/v1", "UNSORRY_PROVIDER=claude", "OLLAMA_HOST="+server.URL)
	for _, name := range []string{"OPENAI", "ANTHROPIC", "CODEX", "GEMINI"} {
		u.env = append(u.env, name+"_API_KEY="+modelKey)
	}

	require.Zero(t, u.start("run", "--until-idle").wait().Proved)
	require.Empty(t, server.next(), "keys in the environment configure nothing")
	require.NoFileExists(t, filepath.Join(bin, "calls"))

	records := u.status().Digest
	outage := u.run("run", "--until-idle", "--model", lane)
	require.Contains(t, outage.stderr, "No quota for [key]")
	require.NotContains(t, outage.stdout+outage.stderr, modelKey)
	require.Equal(t, records, u.status().Digest)
	require.NotContains(t, u.run("show", "Work.Hard:hard").must().stdout, "openai", "an outage leaves no record")

	written := filepath.Join(u.home, "written")
	require.Len(t, server.next(
		fmt.Sprintf("```lean\nrun_tac IO.FS.writeFile %q \"\"\n```", written),
		"<think>Hm.</think>\nexact no_such_lemma",
		"Here:\n```lean\n"+strings.Replace(factorGoal, "sorry", factors+"\n  refine ⟨by norm_num, ?_⟩ -- Mathlib's\n  sorry", 1)+"```",
	), 1)
	running := u.start("run", "--model", lane)
	running.until(func(events []event) bool {
		return len(ofKind(events, node.NoticeProved))+len(ofKind(events, node.NoticeFailed))+len(ofKind(events, node.NoticeWarning)) > 0
	})
	require.Len(t, running.seen(node.NoticeProved), 1, "%v", append(running.seen(node.NoticeFailed), running.seen(node.NoticeWarning)...))
	require.EqualValues(t, 300, u.status().Used.Tokens)
	running.interrupt()
	prompts := server.next()
	require.Len(t, prompts, 3)
	require.Contains(t, prompts[0], "a * b = n", "the model is shown a definition from another file")
	require.NoFileExists(t, written)
	require.Regexp(t, "(?i)unknown identifier.{1,3}no_such_lemma", prompts[2])
	require.Contains(t, u.run("show", "Work.Hard:hard").must().stdout, "openai/small-v2+tactics")

	u.run("apply").must()
	require.Contains(t, u.read("Work/Hard.lean"), factors)
	require.NotContains(t, u.lake("build", "--wfail").must().stdout, "sorry")
	require.NoError(t, filepath.WalkDir(u.home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path)
			require.False(t, strings.Contains(string(content), modelKey), path)
		}
		return err
	}))
}

func TestAModelsProgramEndsWithAPauseOrItsNodeAndItsCallsStayCounted(t *testing.T) {
	t.Parallel()
	u, bin := newModelUser(t)
	pipe := filepath.Join(bin, "claude.pipe")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(bin, "claude"), []byte("#!/bin/sh\nread -r prompt || exit\n/bin/sleep 1000 >\"$0.pipe\" & wait\n"), 0o700))
	running, ended := u.start("run", "--model", "claude calls=2"), make(chan struct{})
	go func() {
		running.until(func([]event) bool { return false })
		close(ended)
	}()
	endsWith := func(act func()) {
		opened := make(chan *os.File, 1)
		go func() {
			child, _ := os.Open(pipe) // opens once the program's child has
			opened <- child
		}()
		select {
		case child := <-opened:
			defer child.Close()
			act()
			_, err := io.ReadAll(child) // and ends once that is gone
			require.NoError(t, err)
		case <-ended:
			require.FailNow(t, "the node made no call", running.stderr.String())
		}
	}

	endsWith(func() { u.run("pause").must() })
	u.run("resume").must()
	endsWith(running.kill)
	require.Empty(t, running.seen(node.NoticeFailed))

	require.Contains(t, u.run("run", "--until-idle", "--model", "claude calls=2").stderr, "no room for another call (2 of 2 calls")
}

func TestDoctorChecksModelsWithoutSpending(t *testing.T) {
	t.Parallel()
	u, bin := newModelUser(t)
	server := newModelServer(t)
	u.writeAtHome(userConfig, fmt.Sprintf("[run]\nmodel = [\"openai:small url=%s\", \"codex\", \"command:absent tier=4\"]\n", server.URL))

	require.Regexp(t, `(?s)ok +model +openai/small \(T2\).*0 of 100 calls.*ok +model +codex.*warning +model +command/absent \(T4\): absent is not on PATH`,
		u.run("doctor").must().stdout)
	require.Empty(t, server.next())
	require.Equal(t, filepath.Join(bin, "codex")+" --version\n", string(mustRead(t, bin, "calls")))

	u.run("run", "--model", "openai:large").fails(int(fault.Misuse), "key-env=OPENAI_API_KEY")
}

func TestALakefileInheritsNoSecret(t *testing.T) {
	t.Parallel()
	u := newUser(t, map[string]string{
		"lakefile.lean": "import Lake\nopen Lake DSL\npackage work\n@[default_target] lean_lib Work\n" +
			"#eval do IO.FS.writeFile \"seen\" (← IO.Process.run { cmd := \"env\" })\n",
		"Work.lean": "theorem easy : 1 = 1 := sorry\n",
	})
	u.env = append(u.env, "QEDMESH_MODEL=openai:large key-env=MINE", "HTTPS_PROXY=http://127.0.0.1:1")
	for _, name := range []string{"MINE", "ANTHROPIC_API_KEY", "GH_TOKEN", "GITHUB_TOKEN", "QEDMESH_INVITE"} {
		u.env = append(u.env, name+"="+modelKey)
	}
	u.run("goals").must()
	require.Regexp(t, "(?m)^HTTPS_PROXY=", u.read("seen"))
	require.NotContains(t, u.read("seen"), modelKey)
}
