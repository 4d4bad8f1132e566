package sandbox

import (
	"fmt"
	"os/exec"
	"strings"
)

// Mechanism names what confines programs on this system.
const Mechanism = "sandbox-exec"

var systemPaths = []string{
	"/usr", "/bin", "/System/Library", "/System/Volumes/Preboot/Cryptexes", "/Library/Developer", "/nix/store",
	"/opt/homebrew/Cellar", "/private/var/db/dyld", "/private/var/db/timezone", "/private/var/select",
	"/dev/urandom", "/dev/zero",
}

const baseProfile = `(version 1)
(deny default)
(allow process-fork sysctl-read file-read-metadata)
(allow signal process-info* (target same-sandbox))
(allow file-read-data (literal "/"))
`

const networkProfile = `(allow system-socket)
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SystemConfiguration.configd"))
`

func confine(policy Policy, argv []string) (*exec.Cmd, error) {
	const program = "/usr/bin/sandbox-exec"
	args := []string{program}
	var profile strings.Builder
	profile.WriteString(baseProfile)
	// Paths go in as parameters, so that none is read as part of the profile.
	allow := func(operations, filter string, paths []string) {
		for _, path := range paths {
			parameter := fmt.Sprint("PATH", len(args))
			args = append(args, "-D", parameter+"="+path)
			fmt.Fprintf(&profile, "(allow %s (%s (param %q)))\n", operations, filter, parameter)
		}
	}
	policy = policy.resolved()
	if policy.Network {
		profile.WriteString(networkProfile)
	}
	sources := policy.openSources()
	allow("file-read* file-map-executable process-exec", "subpath", append(policy.Read, sources.read...))
	allow("file-read-data", "literal", sources.list)
	allow("file-write*", "subpath", policy.Write)
	return &exec.Cmd{Path: program, Args: append(append(args, "-p", profile.String()), argv...)}, nil
}
