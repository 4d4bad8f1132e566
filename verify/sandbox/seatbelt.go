package sandbox

import (
	"fmt"
	"slices"
	"strings"
)

// seatbeltBase holds for every program on macOS. A later rule overrides an earlier one.
// The default leaves some operations open, so they are denied by name: reading another
// process's arguments and environment, linking or cloning a file, and the two fcntl
// commands that rewrite a file through a descriptor that is open for reading.
const seatbeltBase = `(version 1)
(deny default)
(deny process-info* file-link file-clone)
(deny system-fcntl (fcntl-command 80 110))
(allow process-fork sysctl-read file-read-metadata)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow signal process-info* (target same-sandbox))
(allow file-read-data (literal "/"))
(allow file-read-data file-write-data (literal "/dev/null"))
`

const seatbeltNetwork = `(allow system-socket)
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SystemConfiguration.configd"))
`

const (
	seatbeltRead  = "file-read* file-map-executable process-exec file-clone"
	seatbeltWrite = "file-write* file-link"
)

// hiddenNames match, from its start, a name that is kept from a program in its Sources: node_modules,
// and whatever starts with a dot but is not .lake. Seatbelt's patterns cannot look ahead.
var hiddenNames = []string{
	`node_modules(/.*)?$`, `[.]([^l]|l[^a]|la[^k]|lak[^e]|lake[^/])`, `[.](l|la|lak)$`,
}

// A seatbeltProfile is a set of permissions in the language of macOS's sandbox-exec.
type seatbeltProfile struct {
	text string
	// paths are the parameters PATH0, PATH1 and so on. No path is in the text, where it could be read as a rule.
	paths []string
}

// seatbelt translates resolved permissions. It reads no folder, so the size of a
// profile, which macOS limits, depends only on how many paths the permissions name.
func seatbelt(permissions Permissions) seatbeltProfile {
	p := seatbeltProfile{text: seatbeltBase}
	if permissions.Network {
		p.text += seatbeltNetwork
	}
	for _, path := range permissions.Read {
		p.allow(seatbeltRead, p.under(path))
	}
	for _, source := range slices.Compact(slices.Sorted(slices.Values(permissions.Sources))) {
		public := []string{p.under(source)}
		for _, private := range permissions.Private {
			if within(source, private) {
				public = append(public, "(require-not "+p.under(private)+")")
			}
		}
		p.allow("file-read-data", slices.Concat(public, []string{"(vnode-type DIRECTORY)"})...) // Lake's globs list every folder
		p.allow(seatbeltRead, slices.Concat(public, notHiddenUnder(source))...)
	}
	for _, path := range slices.Concat(permissions.Write, permissions.Scratch) {
		p.allow(seatbeltWrite, p.under(path))
	}
	p.text += "(deny file-write-setugid)\n"
	return p
}

// notHiddenUnder returns the filters that leave out hidden names below source, which may itself lie
// under one. They skip source by its depth, so its spelling never has to be matched by a pattern.
func notHiddenUnder(source string) []string {
	below := "^" + strings.Repeat("/[^/]+", strings.Count(strings.TrimSuffix(source, "/"), "/")) + "(/.*)?/"
	var filters []string
	for _, name := range hiddenNames {
		filters = append(filters, `(require-not (regex #"`+below+name+`"))`)
	}
	return filters
}

// under returns the filter for a path and all below it.
func (p *seatbeltProfile) under(path string) string {
	if !slices.Contains(p.paths, path) {
		p.paths = append(p.paths, path)
	}
	return fmt.Sprintf(`(subpath (param "PATH%d"))`, slices.Index(p.paths, path))
}

// allow permits operations where all the filters hold.
func (p *seatbeltProfile) allow(operations string, filters ...string) {
	p.text += fmt.Sprintf("(allow %s (require-all %s))\n", operations, strings.Join(filters, " "))
}

// arguments returns those that sandbox-exec takes before the program.
func (p seatbeltProfile) arguments() []string {
	var args []string
	for i, path := range p.paths {
		args = append(args, "-D", fmt.Sprintf("PATH%d=%s", i, path))
	}
	return append(args, "-p", p.text)
}
