package forge_test

import (
	"bytes"
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/forge"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node/outbox"
)

// The goal "F:x" is the line "x: sorry" of the file F. These tests are about
// git and GitHub, so text stands in for Lean; the command's tests use Lean.
var files = map[string]string{"A": "a: sorry\nb: sorry\n", "B": "c: sorry\n\n\n"}

// contributor runs an outbox through the real driver, on a clock that jumps.
type contributor struct {
	*outbox.Outbox
	t       *testing.T
	driver  *forge.Driver
	clone   git.Repo
	head    git.ID
	now     crdt.Time
	reports []outbox.Report
}

// getenv also keeps the gh of whoever runs the tests out of them.
func getenv(t *testing.T, env map[string]string) func(string) string {
	t.Setenv("GH_CONFIG_DIR", filepath.Join(t.TempDir(), "none"))
	return func(name string) string { return env[name] }
}

func contribute(t *testing.T, clone git.Repo, env map[string]string, convention forge.Convention) *contributor {
	site, err := forge.Locate(t.Context(), clone, getenv(t, env))
	require.NoError(t, err)
	c := &contributor{t: t, clone: clone, now: crdt.At(time.Now())}
	c.driver, err = forge.NewDriver(t.Context(), site, convention, forge.Workspace{
		Clone:  clone,
		Fill:   c.fill,
		Source: func(crdt.Hash) ([]byte, error) { return []byte("rfl"), nil },
		At: func(ctx context.Context, work func(git.ID) error) error {
			head, err := site.Authorize(clone).Fetch(ctx, site.Upstream, site.Branch)
			if err != nil {
				return err
			}
			c.head = head
			return work(head)
		},
	})
	require.NoError(t, err)
	c.Outbox = outbox.New(c.driver.Config(time.Minute), outbox.State{}, 1)
	return c
}

func (c *contributor) hole(task crdt.Task) (file string, content, line []byte) {
	file, name, _ := strings.Cut(string(task), ":")
	content, err := c.clone.File(c.t.Context(), c.head, file)
	require.NoError(c.t, err)
	return file, content, []byte(name + ": sorry")
}

func (c *contributor) fill(_ context.Context, proofs []project.Proof) (patch project.Patch, _ error) {
	file, before, _ := c.hole(proofs[0].Goal.Task)
	after := before
	for _, proof := range proofs {
		_, _, line := c.hole(proof.Goal.Task)
		after = bytes.Replace(after, line, bytes.Replace(line, []byte("sorry"), proof.Source, 1), 1)
		patch.Filled = append(patch.Filled, proof.Goal.Task)
	}
	patch.Edits = []project.Edit{{Path: file, Before: before, After: after}}
	return patch, nil
}

func (c *contributor) prove(tasks ...crdt.Task) {
	for _, task := range tasks {
		file, _, _ := strings.Cut(string(task), ":")
		c.Offer(c.now, outbox.Proof{Goal: crdt.Subject{Task: task}, File: file, Source: crdt.Sum([]byte("rfl")), Agent: "donor-1", Lane: "tactics"}, 0)
	}
}

// settle lets a poll pass, and makes calls until the outbox has nothing near to do.
func (c *contributor) settle() {
	situation := outbox.Situation{
		Settled: func(string) bool { return true },
		Gone: func(proof outbox.Proof) bool {
			_, content, line := c.hole(proof.Goal.Task)
			return !bytes.Contains(content, line)
		},
	}
	for c.now = max(c.now.Add(time.Minute), c.Wake()); ; {
		effects := c.Step(c.now, situation)
		c.reports = append(c.reports, effects.Reports...)
		switch {
		case effects.Call != nil:
			c.Answer(c.now, c.driver.Do(c.t.Context(), *effects.Call))
		case c.Busy():
			c.now = c.Wake()
		default:
			return
		}
	}
}
