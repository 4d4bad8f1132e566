package shard_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/testkit/need"
	"github.com/qedmesh/qedmesh/shard"
)

func TestCksumVectors(t *testing.T) {
	for _, vector := range []struct {
		id    string
		sum   uint32
		shard int
	}{
		{"", 4294967295, 7},
		{"a", 1220704766, 6},
		{"alice-1a2b", 328348597, 5},
		{"bob-9f00", 3132230398, 6},
		{"mac-158f", 405939180, 4},
		{"aime-1983-p9", 703345590, 6},
		{"putnam-1962-a1-s3", 4062655797, 5},
		{"putnam-1962-a1-s2-s1", 681523914, 2},
	} {
		require.Equal(t, vector.sum, shard.Cksum(vector.id), vector.id)
		require.Equal(t, vector.shard, shard.Of(vector.id, shard.DefaultCount), vector.id)
	}
}

func TestCksumAgreesWithTheProgram(t *testing.T) {
	for _, text := range []string{"Café:théorème", strings.Repeat("x", 256), strings.Repeat("long", 20000)} {
		program := exec.CommandContext(t.Context(), need.Program(t, "cksum"))
		program.Stdin = strings.NewReader(text)
		printed, err := program.Output()
		require.NoError(t, err)
		require.Equal(t, strings.Fields(string(printed))[0], fmt.Sprint(shard.Cksum(text)))
	}
}

func TestCountFor(t *testing.T) {
	for nodes, want := range map[int]int{0: 1, 1: 1, 3: 1, 4: 2, 8: 4, 100: 32, 1000: 256} {
		require.Equal(t, want, shard.CountFor(nodes), "%d nodes", nodes)
	}
}

func TestRendezvousSharesWorkEvenly(t *testing.T) {
	const nodes, tasks = 10, 20000
	won := make([]int, nodes)
	for task := range tasks {
		work := shard.PointOf(fmt.Append(nil, "task", task))
		winner, best := 0, uint64(0)
		for node := range nodes {
			if score := shard.Score(shard.PointOf(fmt.Append(nil, "node", node)), work); score > best {
				winner, best = node, score
			}
		}
		won[winner]++
	}
	for _, share := range won {
		require.InEpsilon(t, tasks/nodes, share, 0.1)
	}
}
