// Package sensortest owns the fake sysfs that tests read sensors from.
package sensortest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/renameio/v2"
	"github.com/stretchr/testify/require"
)

// Tree is a directory that stands for /sys.
type Tree struct {
	t    testing.TB
	root string
}

// New points HOST_SYS at an empty tree for the rest of the test.
func New(t testing.TB) Tree {
	tree := Tree{t, t.TempDir()}
	t.Setenv("HOST_SYS", tree.root)
	t.Setenv("DBUS_SYSTEM_BUS_ADDRESS", "")
	return tree
}

// Set writes attributes, each as "name=value", of a device such as "power_supply/BAT0".
func (tree Tree) Set(device string, attributes ...string) {
	dir := filepath.Join(tree.root, "class", device)
	require.NoError(tree.t, os.MkdirAll(dir, 0o700))
	for _, attribute := range attributes {
		name, value, _ := strings.Cut(attribute, "=")
		require.NoError(tree.t, renameio.WriteFile(filepath.Join(dir, name), []byte(value+"\n"), 0o600))
	}
}

// SetTemperature makes the CPU's sensor read the given text, which is in thousandths of a degree.
func (tree Tree) SetTemperature(millidegrees string) {
	tree.Set("thermal/thermal_zone0", "type=cpu-thermal", "temp="+millidegrees)
}
