package settings

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAWithheldVariableIsKnownOnlyToThoseWhoAsk(t *testing.T) {
	t.Setenv("SOME_KEY", "a=b")
	Withhold(func(name string) bool { return name == "SOME_KEY" })
	require.NotContains(t, os.Environ(), "SOME_KEY=a=b")
	require.Contains(t, Environ(), "SOME_KEY=a=b")
}

func TestAValueIsMentionedThoughAnotherWinsOrTheCommandHasNoSuchFlag(t *testing.T) {
	configure(t, "[run]\ngoal = [\"file\"]\n")
	t.Setenv("QEDMESH_GOAL", "variable")
	c, err := run("run", "--goal", "flag")
	require.NoError(t, err)
	require.ElementsMatch(t, []string{"flag", "variable", "file"}, Mentions(c, "goal"))
	c, err = run("doctor")
	require.NoError(t, err)
	require.ElementsMatch(t, []string{"variable", "file"}, Mentions(c, "goal"))
}
