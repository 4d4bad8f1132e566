package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// Permissions lists the files and folders that a program may use, beside the system's
// own programs and libraries.
type Permissions struct {
	Read []string // and execute
	// Write makes the program a build, which may also run git and set modes and times there.
	// On Linux it gets a parent process for that, so Process.CPU does not see its time.
	Write []string
	// Scratch is for any other program that writes files. Nothing outside these two can be changed.
	Scratch []string
	// Sources are folders to read without their secrets: the dot-entries other than
	// .lake, the user's home, and the Private folders. A source may lie inside those.
	Sources, Private []string
	// Network allows internet sockets, for fetching a build cache. No worker has it.
	Network bool
}

// networkPaths are what finding a host and trusting its certificate read.
var networkPaths = []string{
	"/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/gai.conf", "/etc/ssl", "/etc/pki", "/etc/ca-certificates",
}

// Available returns nil if permissions can be enforced on this machine, and otherwise why not.
// Without them, nothing that a peer or a model wrote may be elaborated.
func Available() error { return available() }

var available = sync.OnceValue(func() error {
	// The shell must run, and fail to read a file that the permissions leave out.
	script, path := `: ready`, "" // a full disk does not switch the sandbox off
	secret, err := os.CreateTemp("", "qedmesh-probe-")
	if err == nil {
		defer func() { _, _ = secret.Close(), os.Remove(secret.Name()) }()
		script, path = `if (: < "$0") 2>/dev/null; then echo it does not hide files; exit 1; fi`, secret.Name()
	}
	if err := probe(Permissions{}, script, path); err != nil {
		return fmt.Errorf("%s does not work here: %w", Mechanism, err)
	}
	return nil
})

// probe runs a shell script in the sandbox.
func probe(permissions Permissions, script, argument string) error {
	cmd, err := confine(permissions, []string{"/bin/sh", "-c", script, argument})
	if err != nil {
		return err
	}
	cmd.Dir, cmd.Env = "/", []string{}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s (%w)", bytes.TrimSpace(output), err)
	}
	return nil
}

// resolved adds the system's paths, follows links and drops what does not exist.
func (p Permissions) resolved() Permissions {
	p.Read = realPaths(systemPaths, p.Read, p.Write, p.Scratch)
	p.Write, p.Scratch = realPaths(p.Write), realPaths(p.Scratch)
	home, _ := os.UserHomeDir() // there may be none
	p.Sources, p.Private = realPaths(p.Sources), realPaths([]string{home}, p.Private)
	if p.Network {
		p.Read = append(p.Read, realPaths(networkPaths)...)
	}
	return p
}

func realPaths(lists ...[]string) []string {
	var found []string
	for _, paths := range lists {
		for _, path := range paths {
			if path == "" {
				continue
			}
			if target, err := filepath.EvalSymlinks(path); err == nil {
				if absolute, err := filepath.Abs(target); err == nil {
					found = append(found, kernelPath(absolute))
				}
			}
		}
	}
	return found
}

// within reports whether path is folder or lies under it. Both are clean and absolute.
func within(folder, path string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}
