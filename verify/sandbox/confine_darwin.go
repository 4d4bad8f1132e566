package sandbox

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Mechanism names what confines programs on this system.
const Mechanism = "sandbox-exec"

var systemPaths = slices.Concat([]string{
	"/usr/bin", "/usr/lib", "/usr/libexec", "/usr/share", "/bin",
	"/System/Library", "/System/Volumes/Preboot/Cryptexes", "/nix/store",
	"/private/var/db/dyld", "/private/var/db/timezone", "/private/var/select", "/dev/urandom", "/dev/random", "/dev/zero",
	// Homebrew and MacPorts. Their etc and var are the user's.
	"/opt/homebrew/Cellar", "/usr/local/Cellar", "/usr/local/bin", "/usr/local/lib", "/usr/local/libexec", "/usr/local/git",
	"/opt/local/bin", "/opt/local/lib", "/opt/local/libexec",
	// The command line tools, and the record that Xcode's licence was accepted.
	"/Library/Developer", "/Library/Apple", "/Library/Preferences/com.apple.dt.Xcode.plist",
}, selectedXcode())

// selectedXcode returns the application that the stubs in /usr/bin, such as git and cc, run their tools from.
// It may have any name and place, and they load frameworks from all over it.
func selectedXcode() []string {
	var bundles []string
	for _, link := range []string{"/private/var/select/developer_dir", "/private/var/db/xcode_select_link"} {
		developer, _ := filepath.EvalSymlinks(link) // nothing may have been selected
		if bundle, found := strings.CutSuffix(developer, ".app/Contents/Developer"); found {
			bundles = append(bundles, bundle+".app")
		}
	}
	return append(bundles, "/Applications/Xcode.app")
}

func confine(permissions Permissions, argv []string) (*exec.Cmd, error) {
	const program = "/usr/bin/sandbox-exec"
	return &exec.Cmd{Path: program, Args: slices.Concat([]string{program}, seatbelt(permissions.resolved()).arguments(), argv)}, nil
}

// kernelPath returns a path without links as the kernel spells it, which is what rules are compared with.
// The file system also accepts another case, another form of an accent, and a detour by /System/Volumes/Data.
func kernelPath(path string) string {
	descriptor, err := unix.Open(path, unix.O_EVTONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return path
	}
	defer func() { _ = unix.Close(descriptor) }()
	var spelling [unix.PathMax]byte
	_, _, errno := unix.Syscall(unix.SYS_FCNTL, uintptr(descriptor), unix.F_GETPATH, uintptr(unsafe.Pointer(&spelling)))
	if errno != 0 {
		return path
	}
	return unix.ByteSliceToString(spelling[:])
}

// realProgram returns the program that running the one at path comes to. A stub in /usr/bin
// would look for its tool at every call, and cannot keep the answer inside the sandbox.
func realProgram(path string) string {
	if filepath.Dir(path) != "/usr/bin" {
		return path
	}
	found, err := exec.Command("/usr/bin/xcrun", "--find", filepath.Base(path)).Output()
	if err != nil {
		return path
	}
	return strings.TrimSpace(string(found))
}
