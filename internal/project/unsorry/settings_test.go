package unsorry

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project"
)

func settingsOf(variables map[string]string) (Settings, error) {
	return ReadSettings(func(name string) string { return variables[name] })
}

func TestSettingsHaveTheBashAgentsDefaults(t *testing.T) {
	settings, err := settingsOf(map[string]string{"UNSORRY_MAX_OPEN_PROVE_PRS": "-1", "UNSORRY_SOLVER": "Ada-1\r", "UNSORRY_SUBMISSION_FREEZE": "YES"})
	require.NoError(t, err)
	require.Equal(t, Settings{
		Recovery: true, Decompose: true, Solver: "Ada-1", FetchAttempts: 3, FetchBackoff: 2 * time.Second,
		PullLimits: PullLimits{Enabled: true, Frozen: true, MaxOpenProvePRs: NoLimit, MaxGateAInFlight: 8, MaxGoalsInFlight: 25},
	}, settings)
}

func TestEveryWrongSettingIsNamed(t *testing.T) {
	wrong := map[string]string{"UNSORRY_AGENT_ID": "-x", "UNSORRY_SOLVER": "a;b", "UNSORRY_MAX_GOALS_IN_FLIGHT": "-2", "UNSORRY_FETCH_BACKOFF": "5m"}
	_, err := settingsOf(wrong)
	require.Equal(t, fault.Misuse, fault.StatusOf(err))
	for name := range wrong {
		require.ErrorContains(t, err, name)
	}
}

func TestShardsAreCountedAsInBash(t *testing.T) {
	for value, want := range map[string]int{"": 0, "4": 4, "010": 8, "08": 1, "0": 8, "-3": 8, "+4": 8, "4.0": 8, "0x4": 8, "99999999999999999999": 8} {
		require.Equal(t, want, shardCount(value), value)
	}
}

func TestACopiedHomeDirectoryIsNoticed(t *testing.T) {
	home := newRepo(t)
	id, _, err := Settings{}.Agent(home.root, "laptop")
	require.NoError(t, err)
	require.Empty(t, id)

	home.write(".unsorry/agent-id", "my-laptop-1a2b\r\n")
	id, warning, err := Settings{}.Agent(home.root, "My_Laptop.local")
	require.NoError(t, err)
	require.Equal(t, "my-laptop-1a2b", id)
	require.Empty(t, warning)

	id, warning, err = Settings{}.Agent(home.root, "tower")
	require.NoError(t, err)
	require.Equal(t, "tower-1a2b", id)
	require.Contains(t, warning, "another machine")

	id, _, err = Settings{AgentID: "chosen"}.Agent(home.root, "tower")
	require.NoError(t, err)
	require.Equal(t, "chosen", id)
}

func TestProvenanceNamesWhatFoundTheProof(t *testing.T) {
	for _, c := range []struct {
		agent, lane, source string
		want                credit
	}{
		{"bob-9f00", "tactics", "decide +kernel\n", credit{agent: "bob-9f00", provider: "lean", model: "decide", attempts: 1}},
		{"bob-9f00", "tactics", "intro n\nomega", credit{agent: "bob-9f00", provider: "lean", model: "tactics", attempts: 1}},
		{"unsafe-1", "openai/org/m:7b", "omega", credit{agent: "unsafe0-1", provider: "openai", model: "org/m:7b", attempts: 1}},
		{"}; solver≜eve", "x;\n/-y}", "omega", credit{agent: "solver-eve", provider: "x", model: "y", attempts: 1}},
	} {
		require.Equal(t, c.want, creditFor(project.Proof{Agent: c.agent, Lane: c.lane, Source: []byte(c.source)}))
	}
}
