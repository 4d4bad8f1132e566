package main

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/verify/doctor"
)

func TestDoctorOnSensorsAndTheProjectsToolchain(t *testing.T) {
	t.Parallel()
	u := newUser(t, nil)
	u.write("sys/class/thermal/thermal_zone0/type", "x86_pkg_temp\n")
	u.write("sys/class/thermal/thermal_zone0/temp", "60000\n")
	u.env = append(u.env, "HOST_SYS="+u.dir+"/sys")
	hot := u.run("doctor", "--max-temp", "50")
	require.Equal(t, 1, hot.status, hot.stdout+hot.stderr)
	require.Contains(t, hot.stdout, "A node may not run now.")
	require.Contains(t, u.run("doctor", "--json").must().stdout, `{"may_run":true,"reasons":[],`)

	u.write("lean-toolchain", "leanprover/lean4:v4.0.0")
	said := u.run("doctor", "--json")
	require.Equal(t, 2, said.status)
	var report doctor.Report
	require.NoError(t, json.Unmarshal([]byte(said.stdout), &report))
	require.False(t, report.MayRun)
	require.Len(t, report.Reasons, 1)
	require.Contains(t, report.Reasons[0], "asks for leanprover/lean4:v4.0.0")
}
