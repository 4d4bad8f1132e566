package lake

import (
	"encoding/json"
	"os"
	"path/filepath"
)

// ManifestName is the file, beside the lakefile, that holds a Manifest.
const ManifestName = "lake-manifest.json"

// Manifest is what Lake has resolved a project's requirements to.
type Manifest struct {
	PackagesDir string
	Packages    []Package
}

// Package is one requirement: of Type "path" with a Dir, or "git" with the rest.
type Package struct{ Name, Type, Dir, URL, Rev, SubDir string }

// ParseManifest decodes a manifest, with Lake's defaults for what it leaves out.
func ParseManifest(content []byte) (Manifest, error) {
	m := Manifest{PackagesDir: ".lake/packages"}
	err := json.Unmarshal(content, &m)
	return m, err
}

// ReadManifest reads a project's manifest. A missing or broken one counts as empty: Lake writes
// the first and explains the second.
func ReadManifest(root string) Manifest {
	content, _ := os.ReadFile(filepath.Join(root, ManifestName))
	m, _ := ParseManifest(content)
	return m
}

// pathPackages returns the folders of the packages that are required by path.
func (m Manifest) pathPackages(root string) []string {
	var folders []string
	for _, required := range m.Packages {
		switch {
		case required.Type != "path":
		case filepath.IsAbs(required.Dir):
			folders = append(folders, required.Dir)
		default:
			folders = append(folders, filepath.Join(root, required.Dir))
		}
	}
	return folders
}
