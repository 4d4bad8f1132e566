package unsorry

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/internal/fault"
)

// NoLimit is the value of a cap on pull requests that is switched off.
const NoLimit = -1

// Settings are the bash agent's UNSORRY_* variables that have a meaning here,
// with its defaults. A string is empty when its variable is unset. UPSTREAM is
// read where upstream is looked for.
type Settings struct {
	AgentID   string // AGENT_ID; see Agent
	Shards    int    // FORK_SHARDS; zero when unset
	Recovery  bool   // RECOVERY: work on goals under the affinity threshold
	Decompose bool   // DECOMPOSE: write splits into the repository
	LockDir   string // GOAL_LOCK_DIR

	Solver      string // SOLVER: the GitHub handle that proofs are credited to
	SolverOK    bool   // SOLVER_OK: Solver may differ from the token's login
	SolverName  string // SOLVER_NAME, for commits
	SolverEmail string // SOLVER_EMAIL

	FetchAttempts int           // FETCH_RETRIES, which counts the first try
	FetchBackoff  time.Duration // FETCH_BACKOFF

	PullLimits PullLimits
}

// PullLimits say when new pull requests wait. unsorry calls them its submission governor. Each cap may be NoLimit.
type PullLimits struct {
	Enabled          bool // SUBMISSION_GOVERNOR
	Frozen           bool // SUBMISSION_FREEZE
	MaxOpenProvePRs  int  // MAX_OPEN_PROVE_PRS
	MaxGateAInFlight int  // MAX_GATE_A_IN_FLIGHT
	MaxGoalsInFlight int  // MAX_GOALS_IN_FLIGHT
}

var handlePattern = regexp.MustCompile(`^[A-Za-z0-9](?:[A-Za-z0-9-]{0,37}[A-Za-z0-9])?$`)

// ReadSettings reads the variables through getenv, which is usually os.Getenv.
// Its error names every one that is wrong.
func ReadSettings(getenv func(string) string) (Settings, error) {
	env := environment{getenv: getenv}
	settings := Settings{
		AgentID:   env.text("AGENT_ID", IsID, "an id of lower-case letters, digits and hyphens"),
		Shards:    shardCount(env.get("FORK_SHARDS")),
		Recovery:  env.get("RECOVERY") != "0",
		Decompose: env.get("DECOMPOSE") != "0",
		LockDir:   env.get("GOAL_LOCK_DIR"),

		Solver:      env.text("SOLVER", handlePattern.MatchString, "a GitHub handle"),
		SolverOK:    truthy(env.get("SOLVER_OK")),
		SolverName:  env.get("SOLVER_NAME"),
		SolverEmail: env.get("SOLVER_EMAIL"),

		FetchAttempts: max(env.number("FETCH_RETRIES", 3, 0), 1),
		FetchBackoff:  time.Duration(env.number("FETCH_BACKOFF", 2, 0)) * time.Second,

		PullLimits: PullLimits{
			Enabled:          env.get("SUBMISSION_GOVERNOR") != "0",
			Frozen:           truthy(env.get("SUBMISSION_FREEZE")),
			MaxOpenProvePRs:  env.number("MAX_OPEN_PROVE_PRS", 40, NoLimit),
			MaxGateAInFlight: env.number("MAX_GATE_A_IN_FLIGHT", 8, NoLimit),
			MaxGoalsInFlight: env.number("MAX_GOALS_IN_FLIGHT", 25, NoLimit),
		},
	}
	return settings, errors.Join(env.errs...)
}

type environment struct {
	getenv func(string) string
	errs   []error
}

// get returns a variable's value, trimmed, since a file saved on Windows leaves a carriage return on each.
func (e *environment) get(name string) string { return strings.TrimSpace(e.getenv("UNSORRY_" + name)) }

func (e *environment) text(name string, valid func(string) bool, want string) string {
	value := e.get(name)
	if value != "" && !valid(value) {
		e.errs = append(e.errs, fault.Usagef("UNSORRY_%s is %q: set it to %s", name, value, want))
		return ""
	}
	return value
}

func (e *environment) number(name string, fallback, least int) int {
	inRange := func(value string) bool {
		n, err := strconv.Atoi(value)
		return err == nil && least <= n && n <= math.MaxInt32
	}
	value := e.text(name, inRange, "a whole number, at least "+strconv.Itoa(least))
	n, _ := strconv.Atoi(cmp.Or(value, strconv.Itoa(fallback)))
	return n
}

func truthy(value string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(value))
}

// shardCount reads a count as bash's arithmetic does, so that an agent keeps its shard.
func shardCount(value string) int {
	const fallback = 8
	if value == "" {
		return 0
	}
	decimal, err := strconv.ParseUint(value, 10, strconv.IntSize-1)
	if err != nil || decimal == 0 {
		return fallback
	}
	count, err := strconv.ParseInt(value, 0, 0) // a leading zero means octal
	if err != nil {
		return 1 // bash fails on 08, and goes on unsharded
	}
	return int(count)
}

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
