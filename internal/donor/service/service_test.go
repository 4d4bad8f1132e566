package service

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

var awkward = []string{"/opt/my tools/qedmesh", "run", "--repo", "/home/zoë/100% \"$HOME\" <&>\nExecStop=x"}

func TestPathsStayText(t *testing.T) {
	unit, err := New("linux", "/data", awkward)
	require.NoError(t, err)
	require.Contains(t, unit.Text, "\n"+`ExecStart="/opt/my tools/qedmesh" "run" "--repo" "/home/zoë/100%% \"$$HOME\" <&>\nExecStop=x"`+"\n")

	unit, err = New("darwin", "/data", awkward)
	require.NoError(t, err)
	var plist struct {
		Arguments []string `xml:"dict>array>string"`
	}
	require.NoError(t, xml.Unmarshal([]byte(unit.Text), &plist))
	require.Equal(t, awkward, plist.Arguments)
}

func TestInstallAndUninstall(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("PATH", home)
	unit, err := New("linux", "/data", awkward)
	require.NoError(t, err)
	require.ErrorContains(t, unit.Install(t.Context()), "to install by hand")
	require.NoFileExists(t, unit.Path)

	require.NoError(t, os.WriteFile(filepath.Join(home, "systemctl"), []byte("#!/bin/sh\necho $2 >> \"$HOME/calls\"\n"), 0o700))
	require.NoError(t, unit.Install(t.Context()))
	require.FileExists(t, unit.Path)
	for _, want := range []bool{true, false} {
		existed, err := unit.Uninstall(t.Context())
		require.NoError(t, err)
		require.Equal(t, want, existed)
	}
	calls, err := os.ReadFile(filepath.Join(home, "calls"))
	require.NoError(t, err)
	require.Equal(t, "disable\ndaemon-reload\nenable\nrestart\ndisable\n", string(calls))
}
