package toolchain

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"github.com/qedmesh/qedmesh/internal/fault"
)

// elanOverride is the variable that beats every other choice of toolchain.
const elanOverride = "ELAN_TOOLCHAIN"

// elanSettings is what `elan default` and `elan override set` have stored.
type elanSettings struct {
	Default   string            `toml:"default_toolchain"`
	Overrides map[string]string `toml:"overrides"` // by folder, with links resolved
}

func readElanSettings() (settings elanSettings, err error) {
	path := filepath.Join(elanHome(), "settings.toml")
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return settings, nil // this user has no elan
	}
	if err == nil {
		err = toml.Unmarshal(data, &settings)
	}
	if err != nil {
		return settings, fault.Usagef("read elan's settings in %s: %w; mend or remove that file", path, err)
	}
	return settings, nil
}

func (s elanSettings) overrideOf(dir string) string {
	if len(s.Overrides) == 0 {
		return ""
	}
	resolved, _ := filepath.EvalSymlinks(dir) // a folder that is not there has none
	return s.Overrides[resolved]
}
