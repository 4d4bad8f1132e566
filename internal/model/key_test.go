package model

import (
	"testing"

	"github.com/stretchr/testify/require"
)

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
