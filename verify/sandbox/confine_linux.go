package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	landlocksys "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// Mechanism names what confines programs on this system.
const Mechanism = "Landlock"

// launcher is the name under which our own binary confines itself and then
// becomes the program. Its arguments are a launch and the program's.
const launcher = "qedmesh-sandbox"

const launchFailed = 126

var systemPaths = []string{
	"/usr", "/bin", "/lib", "/lib32", "/lib64", "/nix/store", "/gnu/store", "/home/linuxbrew/.linuxbrew/Cellar",
	"/etc/ld.so.cache", "/etc/localtime", "/dev/urandom", "/dev/zero", "/sys/devices/system/cpu",
}

// landlockVersion is the kernel's, or 0 without Landlock. Tests lower it to get what an older kernel does.
var landlockVersion, _ = landlocksys.LandlockGetABIVersion()

// Taking over in init makes any binary that links this package a launcher, test
// binaries too.
func init() {
	if len(os.Args) > 2 && os.Args[0] == launcher {
		var l launch
		err := json.Unmarshal([]byte(os.Args[1]), &l)
		if err == nil {
			err = l.run(os.Args[2:])
		}
		fmt.Fprintln(os.Stderr, launcher+":", err)
		os.Exit(launchFailed)
	}
}

func confine(permissions Permissions, argv []string) (*exec.Cmd, error) {
	return launch{Permissions: permissions.resolved(), Landlock: landlockVersion}.command(argv)
}

// A launch is what the launcher is told.
type launch struct {
	Permissions Permissions
	Landlock    int  // the version to use
	Brokered    bool // the launcher's parent is a broker
}

func (l launch) command(argv []string) (*exec.Cmd, error) {
	encoded, err := json.Marshal(l)
	if err != nil {
		return nil, err
	}
	// This path still leads to our binary after an upgrade has replaced it.
	return &exec.Cmd{Path: "/proc/self/exe", Args: append([]string{launcher, string(encoded)}, argv...)}, nil
}

// scopesSignals reports whether Landlock keeps signals inside the sandbox, as it does from Linux 6.12.
func (l launch) scopesSignals() bool { return l.Landlock >= 6 }

// run confines this process and replaces it with the program. It returns only on failure.
func (l launch) run(argv []string) error {
	// Below version 2, Landlock cannot allow moving a file between folders, and
	// best effort would then restrict nothing.
	if l.Landlock < 2 {
		return errors.New("it needs Linux 5.19 or later, with Landlock switched on")
	}
	runtime.LockOSThread() // filters and capabilities are a thread's
	if len(l.Permissions.Write) > 0 && !l.Brokered {
		// Only one program can listen to a process's calls. Where another does, as WSL may, no attribute can be changed.
		listener, err := l.divertToBroker()
		if err == nil {
			go broker{listener, l.Permissions.Write}.serve()
			return l.runBrokered(argv)
		}
	}
	if err := l.restrictFiles(); err != nil {
		return err
	}
	// The system would write a core dump outside the sandbox.
	if err := errors.Join(dropCapabilities(), unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{})); err != nil {
		return fmt.Errorf("give up privileges: %w", err)
	}
	if err := l.filterSystemCalls(); err != nil {
		return fmt.Errorf("install the seccomp filter: %w", err)
	}
	return syscall.Exec(argv[0], argv, os.Environ())
}

// runBrokered launches the program as a child, since a process may read only its descendants' memory, and exits as it does.
func (l launch) runBrokered(argv []string) error {
	l.Brokered = true
	child, err := l.command(argv)
	if err != nil {
		return err
	}
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := child.Run(); child.ProcessState == nil || !child.ProcessState.Exited() {
		return fmt.Errorf("%s: %w", argv[0], err)
	}
	os.Exit(child.ProcessState.ExitCode())
	return nil
}

func (l launch) restrictFiles() error {
	rules := []landlock.Rule{landlock.RWFiles(os.DevNull)}
	for _, path := range l.Permissions.Read {
		rules = append(rules, ruleFor(path, landlock.ROFiles(path), landlock.RODirs(path)))
	}
	// Sources are opened only here, for their paths may be too many to pass as an argument.
	sources := l.Permissions.openSources()
	for _, path := range sources.read {
		rules = append(rules, ruleFor(path, landlock.ROFiles(path).IgnoreIfMissing(), landlock.RODirs(path).IgnoreIfMissing()))
	}
	rules = append(rules, landlock.PathAccess(landlocksys.AccessFSReadDir, sources.list...).IgnoreIfMissing())
	for _, path := range slices.Concat(l.Permissions.Write, l.Permissions.Scratch) {
		rules = append(rules, ruleFor(path, landlock.RWFiles(path), landlock.RWDirs(path).WithRefer()))
	}
	// All that the versions between add, the filter does on every kernel.
	config := landlock.V2
	if l.scopesSignals() {
		config = landlock.V6
	}
	return errors.Join(config.BestEffort().RestrictPaths(rules...), config.BestEffort().RestrictScoped())
}

func ruleFor(path string, ifFile, ifDir landlock.Rule) landlock.Rule {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return ifDir
	}
	return ifFile
}

// dropCapabilities leaves root only its right to pass file modes, which it needs in
// a project that is another user's. Landlock still decides which files it can reach.
func dropCapabilities() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held [2]unix.CapUserData
	if err := unix.Capget(&header, &held[0]); err != nil {
		return err
	}
	kept := held[0].Permitted & (1 << unix.CAP_DAC_OVERRIDE)
	wanted := [2]unix.CapUserData{{Effective: kept, Permitted: kept}}
	return unix.Capset(&header, &wanted[0])
}

// kernelPath returns a path without links as the kernel spells it.
func kernelPath(path string) string { return path }

// realProgram returns the program that running the one at path comes to.
func realProgram(path string) string { return path }
