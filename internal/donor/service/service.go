// Package service owns running a node under the user's service manager: systemd
// on Linux and launchd on macOS. It needs no root.
package service

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/fsutil"
)

// Unit is a service's definition, and the commands that start and stop it.
type Unit struct {
	Path string `json:"path"`
	Text string `json:"text"`
	Logs string `json:"logs"` // a command that shows them

	start, stop [][]string
}

// inherited lists the variables with which a node finds its tools and its
// settings. A service manager gives it none of the shell's. Secrets are left out.
var inherited = []string{"PATH", "ELAN_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"}

// New returns the unit that runs command on an operating system. There is one
// for each data directory.
func New(goos, data string, command []string) (Unit, error) {
	id := fmt.Sprintf("%.4x", [32]byte(crdt.Sum([]byte(data))))
	if goos == "darwin" {
		return launchd("org.qedmesh.node-"+id, data, command)
	}
	return systemd("qedmesh-"+id+".service", command)
}

func systemd(name string, command []string) (Unit, error) {
	// systemd reads C's escapes within quotes, as Go writes them, and expands % everywhere.
	quote := func(text string) string { return strings.ReplaceAll(strconv.Quote(text), "%", "%%") }
	words := []string{quote(command[0])}
	for _, word := range command[1:] {
		words = append(words, strings.ReplaceAll(quote(word), "$", "$$"))
	}
	var environment strings.Builder
	for _, variable := range inherited {
		if value := os.Getenv(variable); value != "" {
			fmt.Fprintf(&environment, "Environment=%s\n", quote(variable+"="+value))
		}
	}
	dir, err := os.UserConfigDir()
	systemctl := func(args ...string) []string { return append([]string{"systemctl", "--user"}, args...) }
	return Unit{
		Path: filepath.Join(dir, "systemd", "user", name),
		Text: fmt.Sprintf(`[Unit]
Description=qedmesh node

[Service]
ExecStart=%s
%sRestart=on-failure
RestartSec=30
RestartPreventExitStatus=%d
KillMode=mixed

[Install]
WantedBy=default.target
`, strings.Join(words, " "), environment.String(), fault.Misuse),
		Logs:  "journalctl --user -u " + name,
		start: [][]string{systemctl("daemon-reload"), systemctl("enable", name), systemctl("restart", name)},
		stop:  [][]string{systemctl("disable", "--now", name)},
	}, err
}

func launchd(label, data string, command []string) (Unit, error) {
	element := func(text string) string {
		var escaped strings.Builder
		_ = xml.EscapeText(&escaped, []byte(text)) // a Builder never fails
		return "<string>" + escaped.String() + "</string>"
	}
	var arguments, environment strings.Builder
	for _, word := range command {
		fmt.Fprintf(&arguments, "    %s\n", element(word))
	}
	for _, variable := range inherited {
		if value := os.Getenv(variable); value != "" {
			fmt.Fprintf(&environment, "    <key>%s</key>%s\n", variable, element(value))
		}
	}
	home, err := os.UserHomeDir()
	path, log := filepath.Join(home, "Library", "LaunchAgents", label+".plist"), filepath.Join(data, "service.log")
	domain := "gui/" + strconv.Itoa(os.Getuid())
	return Unit{
		Path: path,
		Text: fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>%s
  <key>ProgramArguments</key>
  <array>
%s  </array>
  <key>EnvironmentVariables</key>
  <dict>
%s  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>30</integer>
  <key>ProcessType</key><string>Background</string>
  <key>StandardErrorPath</key>%[4]s
</dict>
</plist>
`, element(label), arguments.String(), environment.String(), element(log)),
		Logs:  "tail -f " + strconv.Quote(filepath.Join(data, "logs", "node.log")),
		start: [][]string{{"launchctl", "bootstrap", domain, path}},
		stop:  [][]string{{"launchctl", "bootout", domain + "/" + label}},
	}, err
}

// Install writes the unit and starts it, now and at every login. It replaces an
// earlier one, and leaves none behind if it fails.
func (u Unit) Install(ctx context.Context) error {
	_ = run(ctx, u.stop) // it fails unless an earlier one is loaded
	if err := os.MkdirAll(filepath.Dir(u.Path), 0o700); err != nil {
		return err
	}
	if err := renameio.WriteFile(u.Path, []byte(u.Text), 0o600); err != nil {
		return err
	}
	if err := run(ctx, u.start); err != nil {
		_ = run(ctx, u.stop)
		return errors.Join(fmt.Errorf("%w; `qedmesh service` prints the unit, to install by hand", err), os.Remove(u.Path))
	}
	return nil
}

// Uninstall stops the service and removes its unit. It reports whether there was one.
func (u Unit) Uninstall(ctx context.Context) (bool, error) {
	if fsutil.Missing(u.Path) {
		return false, nil
	}
	return true, errors.Join(run(ctx, u.stop), os.Remove(u.Path))
}

func run(ctx context.Context, commands [][]string) error {
	for _, command := range commands {
		if output, err := exec.CommandContext(ctx, command[0], command[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %s", strings.Join(command, " "), strings.TrimSpace(err.Error()+" "+string(output)))
		}
	}
	return nil
}
