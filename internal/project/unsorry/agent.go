package unsorry

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/qedmesh/qedmesh/internal/fault"
)

var (
	generatedAgent = regexp.MustCompile(`^(.*)-([0-9a-f]{4})$`)
	outsideID      = regexp.MustCompile(`[^a-z0-9]+`)
)

// Agent returns the id that the bash agent has on this machine, which is empty
// if it has none. An id that was generated on another host came with a copied
// home directory: it takes this host's name instead, and warning says so.
func (s Settings) Agent(home, hostname string) (id, warning string, err error) {
	if s.AgentID != "" {
		return s.AgentID, "", nil
	}
	path := filepath.Join(home, ".unsorry", "agent-id")
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", "", nil
	}
	if err != nil {
		return "", "", err
	}
	id = strings.TrimSpace(unixText(content))
	if !IsID(id) {
		return "", "", fault.Usagef("%s holds %.40q, which is not an agent id: mend it, or pass --agent-id", path, id)
	}
	short, _, _ := strings.Cut(hostname, ".")
	host := asID(short)
	if parts := generatedAgent.FindStringSubmatch(id); parts != nil && parts[1] != host {
		here := host + "-" + parts[2]
		return here, fmt.Sprintf("the agent id %s in %s was made on another machine, so this one is %s; pass --agent-id to choose", id, path, here), nil
	}
	return id, "", nil
}

// asID converts any name into a valid id.
func asID(name string) string {
	if !IsID(name) {
		name = strings.Trim(outsideID.ReplaceAllString(strings.ToLower(name), "-"), "-")
	}
	return cmp.Or(name[:min(len(name), maxAgentBytes)], "agent")
}
