package model

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/model/ledger"
	"github.com/qedmesh/qedmesh/node/route"
)

var ladder = []string{
	"ollama:qwen3:8b",
	"openai:org/prover url=http://192.168.1.5:8000/v1/chat/completions key-env=KEY tokens=1.5M calls=2_000 time=5m",
	"openai:large key-file=~/key tier=T3",
	" Claude:opus ",
	"claude:opus\u00a0effort=max tier=4",
	"off",
}

func TestLanesAreReadWithTheirTiersAndCaps(t *testing.T) {
	specs, err := Parse(ladder)
	require.NoError(t, err)
	tiers := map[string]route.Tier{}
	for _, spec := range specs {
		tiers[spec.Name()] = spec.Tier
	}
	require.Equal(t, map[string]route.Tier{"ollama/qwen3:8b": 1, "openai/org/prover": 2, "openai/large": 3, "claude/opus": 3, "claude/opus@max": 4}, tiers)
	require.Equal(t, ledger.Amount{Calls: 100, Tokens: 500_000, Time: 2 * time.Hour}, specs[0].Daily)
	require.Equal(t, ledger.Amount{Calls: 2000, Tokens: 1_500_000, Time: 5 * time.Minute}, specs[1].Daily)
	require.Equal(t, 5*time.Minute, specs[1].Timeout)
	require.Equal(t, "http://192.168.1.5:8000/v1", specs[1].URL.String())
}

var mistakes = map[string]string{
	"gpt-4o":                        "start with claude",
	"http://localhost:8080":         "url=",
	"ollama":                        "name the model",
	"command:":                      "name the program",
	"openai:large":                  "key-env=OPENAI_API_KEY",
	"claude tier=0":                 "from 1 to 4",
	"claude calls=1.5":              "whole number",
	"claude calls=-1":               "whole number",
	"claude tokens=1,000":           "whole number",
	"claude tokens=10k":             "too low",
	"codex reply=1k":                "no option reply",
	"claude time=2":                 "with its unit",
	"claude:--yolo":                 "dash",
	"claude url=http://a":           "no option url",
	"codex 'effort=a\"b'":           "one word",
	"command:a call=1":              "no option call",
	"command:a | b":                 "put a pipeline in a script",
	"command:'a":                    "unclosed quote",
	"ollama:a url=localhost:1":      "takes an address",
	"ollama:a key-env=A key-file=b": "not both",
	"ollama:a url=http://example.org key-env=KEY":        "unencrypted",
	"ollama:a key=" + testKey:                            "key-env, key-file",
	"ollama:a key-env=" + testKey:                        "not its value",
	"ollama:a " + testKey:                                "NAME=VALUE",
	"ollama:a url=https://u:" + testKey + "@example.org": "no password",
	"ollama:a url=https://example.org?key=" + testKey:    "no password",
}

func TestAMistakeNamesItsFixAndNoKey(t *testing.T) {
	for text, fix := range mistakes {
		_, err := Parse([]string{text})
		require.ErrorContains(t, err, fix, text)
		require.Equal(t, fault.Misuse, fault.StatusOf(err))
		require.NotContains(t, err.Error(), testKey)
	}
	_, err := Parse([]string{"claude", "claude tier=4"})
	require.ErrorContains(t, err, "(number 2): there is already a lane called claude")
}

func FuzzParse(f *testing.F) {
	for _, text := range ladder {
		f.Add(text)
	}
	for text := range mistakes {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		specs, _ := Parse([]string{text})
		for _, spec := range specs {
			require.LessOrEqual(t, len(spec.Name()), crdt.MaxNameBytes)
			require.True(t, spec.Daily.Calls > 0 && spec.Daily.Tokens > 0 && spec.Timeout > 0 && spec.Tier > route.T0)
		}
	})
}

func TestWhichVariablesHoldAModelsKey(t *testing.T) {
	holdsKey := KeyVariables([]string{
		"", "off", "openai:a key-env=MINE", "openai:b key-env=GITHUB_TOKEN",
		"claude env=AWS_BEARER_TOKEN_BEDROCK env=AWS_SECRET_ACCESS_KEY env=HF_HOME env=HTTPS_PROXY",
	})
	for _, name := range []string{"MINE", "AWS_BEARER_TOKEN_BEDROCK", "OPENAI_API_KEY", "ANY_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS"} {
		require.True(t, holdsKey(name), name)
	}
	for _, name := range []string{"PATH", "HF_HOME", "HTTPS_PROXY", "GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "CI_JOB_TOKEN", "LAKE_CACHE_KEY", "GOOGLE_APPLICATION_CREDENTIALS"} {
		require.False(t, holdsKey(name), name)
	}
}
