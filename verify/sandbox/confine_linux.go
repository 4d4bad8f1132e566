package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	landlocksys "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// Mechanism names what confines programs on this system.
const Mechanism = "Landlock"

// launcher is the name under which our own binary confines itself and then
// becomes the program. Its arguments are the policy and the program's.
const launcher = "qedmesh-sandbox"

const launchFailed = 126

var systemPaths = []string{
	"/usr", "/bin", "/lib", "/lib32", "/lib64", "/nix/store", "/gnu/store",
	"/etc/ld.so.cache", "/etc/localtime", "/dev/urandom", "/dev/zero", "/sys/devices/system/cpu",
}

// Taking over in init makes any binary that links this package a launcher, test
// binaries too.
func init() {
	if len(os.Args) > 2 && os.Args[0] == launcher {
		fmt.Fprintln(os.Stderr, launcher+":", launch(os.Args[1], os.Args[2:]))
		os.Exit(launchFailed)
	}
}

func confine(policy Policy, argv []string) (*exec.Cmd, error) {
	encoded, err := json.Marshal(policy.resolved())
	if err != nil {
		return nil, err
	}
	// This path still leads to our binary after an upgrade has replaced it.
	return &exec.Cmd{Path: "/proc/self/exe", Args: append([]string{launcher, string(encoded)}, argv...)}, nil
}

// launch returns only on failure.
func launch(encoded string, argv []string) error {
	var policy Policy
	if err := json.Unmarshal([]byte(encoded), &policy); err != nil {
		return fmt.Errorf("read the policy: %w", err)
	}
	// Below version 2, Landlock cannot allow moving a file between folders, and
	// best effort would then restrict nothing.
	if abi, err := landlocksys.LandlockGetABIVersion(); err != nil || abi < 2 {
		return errors.New("it needs Linux 5.19 or later, with Landlock switched on")
	}
	var rules []landlock.Rule
	for _, path := range policy.Read {
		rules = append(rules, ruleFor(path, landlock.ROFiles(path), landlock.RODirs(path)))
	}
	// Sources are opened only here, for their paths may be too many to pass as an argument.
	sources := policy.openSources()
	for _, path := range sources.read {
		rules = append(rules, ruleFor(path, landlock.ROFiles(path).IgnoreIfMissing(), landlock.RODirs(path).IgnoreIfMissing()))
	}
	rules = append(rules, landlock.PathAccess(landlocksys.AccessFSReadDir, sources.list...).IgnoreIfMissing())
	for _, path := range policy.Write {
		rules = append(rules, ruleFor(path, landlock.RWFiles(path), landlock.RWDirs(path).WithRefer()))
	}
	// Sockets are left to the filter, which closes every kind on every kernel.
	config := landlock.V6.BestEffort()
	if err := errors.Join(config.RestrictPaths(rules...), config.RestrictScoped()); err != nil {
		return err
	}
	if err := filterSystemCalls(policy); err != nil {
		return fmt.Errorf("install the seccomp filter: %w", err)
	}
	return syscall.Exec(argv[0], argv, os.Environ())
}

func ruleFor(path string, ifFile, ifDir landlock.Rule) landlock.Rule {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return ifDir
	}
	return ifFile
}
