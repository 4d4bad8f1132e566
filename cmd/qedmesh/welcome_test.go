package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAPersonsFirstRunSaysWhatIsNotSetUp(t *testing.T) {
	t.Parallel()
	u := newUser(t, unsorryFiles(nil))
	require.NotContains(t, u.run("run", "--until-idle", "--json").must().stdout, "tactics only")
	require.Regexp(t, `(?s)Lean's own tactics only.*no mesh.*--listen.*--invite`, u.run("run", "--until-idle").must().stderr)
	require.NotContains(t, u.run("run", "--until-idle").must().stderr, "tactics only")
}
