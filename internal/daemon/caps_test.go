package daemon

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/donor"
)

func TestUsageSaysOnceThatEnergyIsUnknown(t *testing.T) {
	used := donor.Cost{CPUSeconds: 3, Tokens: 10}
	require.Equal(t, "3.00 s of CPU, 10 model tokens, energy unknown; for each proof, 1.50 s of CPU, 5 model tokens", Usage{&used, new(used.Per(2))}.String())
}
