package sandbox

import (
	"bytes"
	"io"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOutputEndsWithTheProgramThoughItsPipeStaysOpen(t *testing.T) {
	var carried pipes
	slow, destination := io.Pipe()
	held, err := carried.to(destination) // as by a child in a session of its own
	require.NoError(t, err)
	defer held.Close()

	// The copier sticks at the first byte, so the rest is still in the pipe at the end.
	text := bytes.Repeat([]byte("output\n"), 1000)
	_, err = held.Write(text[:2])
	require.NoError(t, err)
	_, err = slow.Read(make([]byte, 1))
	require.NoError(t, err)
	_, err = held.Write(text[2:])
	require.NoError(t, err)
	go func() {
		carried.finish()
		_ = destination.Close()
	}()
	rest, err := io.ReadAll(slow)
	require.NoError(t, err)
	require.Equal(t, text[1:], rest)
}
