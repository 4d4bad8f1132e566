package store

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
)

const childDir = "QEDMESH_TEST_STORE"

// child returns a command that runs the calling test again, with dir in its environment.
func child(t *testing.T, dir string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	command.Env = append(os.Environ(), childDir+"="+dir)
	return command
}

// writeProof stores the proof with this number, leaves some waste, and compacts.
func writeProof(store *Store, number int) error {
	blob, waste := blobOf(number, 100), blobOf(number, 300<<10)
	if err := store.PutBlobs(blob, waste); err != nil {
		return err
	}
	if err := store.Apply(crdt.Write{Records: []*crdt.Record{candidate(number, blob)}, DropBlobs: []crdt.Hash{crdt.Sum(waste)}}); err != nil {
		return err
	}
	return store.Compact()
}

func requireProofs(t *testing.T, store *Store, count int) {
	records := load(t, store).Records
	require.GreaterOrEqual(t, len(records), count)
	for number, record := range records {
		blob := blobOf(number, 100)
		require.Equal(t, candidate(number, blob).ID, record.ID)
		_, err := store.Blob(crdt.Sum(blob))
		require.NoError(t, err)
	}
}

func TestKillLosesNothingAcknowledged(t *testing.T) {
	if dir := os.Getenv(childDir); dir != "" {
		store := open(t, dir)
		for number := len(load(t, store).Records); ; number++ {
			require.NoError(t, writeProof(store, number))
			fmt.Println(number + 1)
		}
	}
	dir, acknowledged := t.TempDir(), 0
	// Every fourteenth write compacts, so the kills fall all around that.
	for lines := 9; lines < 17; lines++ {
		writer := child(t, dir)
		output, err := writer.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, writer.Start())
		for scanner, seen := bufio.NewScanner(output), 1; scanner.Scan(); seen++ {
			acknowledged, err = strconv.Atoi(scanner.Text())
			require.NoError(t, err)
			if seen == lines {
				require.NoError(t, writer.Process.Kill())
			}
		}
		require.ErrorContains(t, writer.Wait(), "killed")

		store := open(t, dir)
		requireProofs(t, store, acknowledged)
		require.NoError(t, store.Close())
	}
}
