package toolchain

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/fault"
)

// machine is a home folder with nothing installed.
type machine struct {
	*testing.T
	home string
}

func newMachine(t *testing.T) machine {
	home, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	t.Setenv("HOME", home)
	t.Setenv("PATH", home+"/bin")
	t.Setenv("ELAN_HOME", "")
	t.Setenv(elanOverride, "")
	t.Setenv("XDG_CACHE_HOME", "")
	releases := httptest.NewServer(http.FileServer(http.Dir(home + "/releases")))
	t.Cleanup(releases.Close)
	elanReleases = releases.URL
	return machine{t, home}
}

func (m machine) write(path, content string) string {
	path = filepath.Join(m.home, path)
	require.NoError(m, os.MkdirAll(filepath.Dir(path), 0o750))
	require.NoError(m, os.WriteFile(path, []byte(content), 0o700))
	return filepath.Dir(path)
}

func (m machine) lean(root, version string) Toolchain {
	m.write(root+"/bin/lean", "")
	m.write(root+"/include/lean/version.h", `#define LEAN_VERSION_STRING "`+version+`"`)
	return Toolchain{Root: filepath.Join(m.home, root), Version: version}
}

func TestFindFollowsThePin(t *testing.T) {
	m := newMachine(t)
	onPath := m.lean(".", "4.31.0")
	release := m.lean(".elan/toolchains/leanprover--lean4---v4.34.0-rc1", "4.34.0-rc1")
	nightly := m.lean(".elan/toolchains/leanprover--lean4-nightly---nightly-2026-09-01", "4.35.0-nightly-2026-09-01")
	linked := m.lean(".elan/toolchains/mine", "4.36.0-pre")
	for pin, want := range map[string]Toolchain{
		"leanprover/lean4:v4.31.0\n":                   onPath,
		"\ufeff\r\n leanprover/lean4:v4.31.0 \r\n\r\n": onPath,
		"4.31.0":                              onPath,
		"stable":                              onPath,
		"leanprover/lean4:4.34.0-rc1":         release,
		"leanprover/lean4:nightly-2026-09-01": nightly,
		"mine":                                linked,
	} {
		project := m.write("mon projet/lean-toolchain", pin)
		found, err := Find(project + "/Sub/Folder")
		require.NoError(t, err, pin)
		require.Equal(t, want, found, pin)
	}
}

func TestAFloatingPinTakesTheNewest(t *testing.T) {
	m := newMachine(t)
	m.lean(".elan/toolchains/leanprover--lean4---v4.9.0", "4.9.0")
	newest := m.lean(".elan/toolchains/leanprover--lean4---v4.34.0", "4.34.0")
	found, err := Find(m.write("project/lean-toolchain", "stable"))
	require.NoError(t, err)
	require.Equal(t, newest, found)
}

func TestFindPrefersTheDefaultWithoutAPin(t *testing.T) {
	m := newMachine(t)
	other := m.lean(".", "4.10.0")
	found, err := Find(m.home)
	require.NoError(t, err)
	require.Equal(t, other, found)
	tested := m.lean(".elan/toolchains/leanprover--lean4---v"+Default, Default)
	found, err = Find(m.home)
	require.NoError(t, err)
	require.Equal(t, tested, found)
}

func TestFindSaysWhatToInstall(t *testing.T) {
	m := newMachine(t)
	m.write("bin/lean", "#!/bin/sh\n: > \"$HOME/downloaded\"") // as elan's proxy would
	project := m.write("project/lean-toolchain", "leanprover/lean4:v4.32.0")
	_, err := Find(project)
	require.ErrorIs(t, err, ErrMissing)
	require.ErrorContains(t, err, "elan toolchain install leanprover/lean4:v4.32.0")
	require.Equal(t, fault.Misuse, fault.StatusOf(err))

	m.lean(".elan/toolchains/leanprover--lean4---v4.31.0", "4.31.0")
	_, err = Find(project)
	require.ErrorIs(t, err, ErrMismatch)
	require.ErrorContains(t, err, "holds 4.31.0")
	require.Equal(t, fault.Misuse, fault.StatusOf(err))
	require.NoFileExists(t, m.home+"/downloaded")
}

func FuzzPinStaysInsideElan(f *testing.F) {
	for _, seed := range []string{"", "..", "../../bin", "--help", "a/b:c", "a/..:..", "leanprover/lean4:v4.33.0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		pin, err := parsePin("lean-toolchain", content)
		if err != nil {
			require.Equal(t, fault.Misuse, fault.StatusOf(err))
			return
		}
		require.Equal(t, filepath.Join(elanHome(), "toolchains"), filepath.Dir(pin.elanRoot()))
		require.False(t, strings.HasPrefix(pin.elanName(), "-"))
	})
}

// installer is a script that logs its arguments, and unpacks Lean in root.
func installer(root, then string) string {
	return `#!/bin/sh
PATH=/usr/bin:/bin
echo "$@" >> "$HOME/log"
mkdir -p "` + root + `/bin" "` + root + `/include/lean"
: > "` + root + `/bin/lean"
echo '#define LEAN_VERSION_STRING "4.32.0"' > "` + root + `/include/lean/version.h"
` + then
}

func TestInstall(t *testing.T) {
	m := newMachine(t)
	pin := Pin{Name: "leanprover/lean4:v4.32.0"}
	_, err := pin.Install(t.Context(), io.Discard)
	require.ErrorContains(t, err, "download elan: 404")

	m.write("bin/mamba", installer("$4", "exit 1"))
	_, err = pin.Install(t.Context(), io.Discard)
	require.ErrorContains(t, err, "mamba: exit status 1")
	_, err = pin.Find()
	require.ErrorIs(t, err, ErrMissing, "half an installation is none")

	m.write("bin/mamba", installer("$4", ""))
	for range 2 {
		found, err := pin.Install(t.Context(), io.Discard)
		require.NoError(t, err)
		require.Equal(t, "lean-4.32.0", filepath.Base(found.Root))
	}
	log, err := os.ReadFile(m.home + "/log")
	require.NoError(t, err)
	require.Equal(t, 2, strings.Count(string(log), "--channel conda-forge lean4==4.32.0\n"), "once failed, once done")
}

func TestInstallTurnsToElan(t *testing.T) {
	m := newMachine(t)
	m.write("bin/conda", "#!/bin/sh\nexit 1")
	m.write(".elan/bin/elan", installer("$HOME/.elan/toolchains/leanprover--lean4---v4.32.0", ""))
	found, err := Pin{Name: "v4.32.0"}.Install(t.Context(), io.Discard)
	require.NoError(t, err)
	require.Equal(t, "4.32.0", found.Version)
	log, err := os.ReadFile(m.home + "/log")
	require.NoError(t, err)
	require.Equal(t, "toolchain install leanprover/lean4:v4.32.0\n", string(log))
}

func TestInstallFetchesElanOnABareMachine(t *testing.T) {
	m := newMachine(t)
	m.write("elan", installer("$HOME/.elan/toolchains/leanprover--lean4---v4.32.0", ""))
	script := "#!/bin/sh\nPATH=/usr/bin:/bin\necho \"$@\" >> \"$HOME/log\"\nmkdir -p \"$HOME/.elan/bin\"\ncp \"$HOME/elan\" \"$HOME/.elan/bin\"\n"
	var release bytes.Buffer
	zipped := gzip.NewWriter(&release)
	archive := tar.NewWriter(zipped)
	require.NoError(t, archive.AddFS(fstest.MapFS{elanInit: {Data: []byte(script)}}))
	require.NoError(t, errors.Join(archive.Close(), zipped.Close()))
	m.write("releases/elan-"+elanTargets[runtime.GOOS+"/"+runtime.GOARCH]+".tar.gz", release.String())

	found, err := Pin{Name: "v4.32.0"}.Install(t.Context(), io.Discard)
	require.NoError(t, err)
	require.Equal(t, "4.32.0", found.Version)
	log, err := os.ReadFile(m.home + "/log")
	require.NoError(t, err)
	require.Equal(t, "-y --no-modify-path --default-toolchain none\ntoolchain install leanprover/lean4:v4.32.0\n", string(log))
}

func TestElansOverridesComeFirst(t *testing.T) {
	m := newMachine(t)
	versions := map[string]Toolchain{}
	for _, version := range []string{"4.30.0", "4.31.0", "4.32.0", "4.34.1"} {
		versions[version] = m.lean(".elan/toolchains/leanprover--lean4---v"+version, version)
	}
	project := m.write("mon projet/lean-toolchain", "leanprover/lean4:v4.34.1\n")
	inner := m.write("mon projet/inner/lean-toolchain", "leanprover/lean4:v4.34.1\n")
	link := filepath.Join(m.home, "link")
	require.NoError(t, os.Symlink(project, link))
	m.write(".elan/settings.toml", "default_toolchain = \"leanprover/lean4:v4.30.0\"\nversion = \"12\"\n\n[overrides]\n\""+project+"\" = \"leanprover/lean4:v4.31.0\"\n")
	requireFinds := func(dir, version string) {
		t.Helper()
		found, err := Find(dir)
		require.NoError(t, err)
		require.Equal(t, versions[version], found)
	}
	requireFinds(project+"/Sub", "4.31.0")
	requireFinds(link, "4.31.0")
	requireFinds(inner, "4.34.1")
	requireFinds(m.home, "4.30.0")

	t.Setenv(elanOverride, "leanprover/lean4:v4.32.0")
	requireFinds(inner, "4.32.0")
	t.Setenv(elanOverride, "leanprover/lean4:v4.36.0")
	_, err := Find(project)
	require.ErrorContains(t, err, "ELAN_TOOLCHAIN asks for leanprover/lean4:v4.36.0")
}

func TestKernelFaultsFollowTheReleaseNotes(t *testing.T) {
	for version, want := range map[string]KernelFaults{
		Oldest: TypeFaults, Default: TypeFaults, "4.34.0-rc2": TypeFaults,
		"4.33.1": OverflowFaults, "4.34.0": OverflowFaults, "4.35.0-rc2": OverflowFaults,
		Advised: NoKernelFaults, "4.35.0": NoKernelFaults, "4.37.0-rc1": NoKernelFaults, "4.100.0": NoKernelFaults,
	} {
		require.Equal(t, want, Toolchain{Version: version}.KernelFaults(), version)
	}
}
