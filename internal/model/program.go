package model

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/node/route"
	"github.com/qedmesh/qedmesh/verify/sandbox"
)

var (
	// ordinary matches what any program needs to find its files, its login and the network.
	ordinary = regexp.MustCompile(`^(PATH|HOME|USER|LOGNAME|LANG|LC_\w+|TZ|TMPDIR|XDG_\w+|DBUS_SESSION_BUS_ADDRESS|` +
		`SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(?i:(https?|all|no)_proxy))$`)
	secretName = regexp.MustCompile(`(?i)(KEY|TOKEN|SECRET|PASSWORD|HEADERS)(_|$)|^(https?|all)_proxy$`)
)

// program is a model behind a program, which runs in an empty folder.
type program struct {
	spec    Spec
	dialect *dialect
	host    Host
	env     []string
}

func newProgram(spec Spec, host Host) (*program, secrets) {
	p := &program{spec: spec, dialect: providers[spec.Provider].dialect, host: host}
	var keys secrets
	for _, entry := range host.Env {
		name, value, _ := strings.Cut(entry, "=")
		if ordinary.MatchString(name) || p.dialect.inherits.MatchString(name) || slices.Contains(spec.Env, name) {
			p.env = append(p.env, entry)
			if secretName.MatchString(name) {
				keys = keys.with(value)
			}
		}
	}
	return p, keys
}

// find returns the program's path. It looks anew each time, so that installing the program ends the outage.
// A relative folder in PATH is passed over, as it would lead into the repository.
func (p *program) find() (string, error) {
	name := p.host.expand(p.spec.Command[0])
	folders := slices.DeleteFunc(filepath.SplitList(p.host.variable("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
	if strings.ContainsRune(name, '/') {
		path, err := exec.LookPath(name)
		if err != nil {
			return "", failure(route.Environment, "cannot run %s: %w", name, errors.Unwrap(err))
		}
		return filepath.Abs(path)
	}
	for _, folder := range folders {
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return path, nil
		}
	}
	return "", failure(route.Environment, "%s is not on PATH; install it, or mend PATH", name)
}

// arguments are the user's own. Those that name a file here must still do so from the scratch folder.
func (p *program) arguments() (args []string) {
	for _, arg := range p.spec.Command[1:] {
		arg = p.host.expand(arg)
		if info, err := os.Stat(arg); err == nil && info.Mode().IsRegular() {
			arg, _ = filepath.Abs(arg)
		}
		args = append(args, arg)
	}
	return args
}

// run runs the program. It returns a *route.Error only if that never started or was in breach,
// and errOverrun, with the output so far, if it had to be stopped.
func (p *program) run(ctx context.Context, call invocation) (sandbox.Output, error) {
	path, err := p.find()
	if err != nil {
		return sandbox.Output{}, err
	}
	dir, err := p.makeScratch(call.files)
	defer os.RemoveAll(dir)
	if err != nil {
		return sandbox.Output{}, failure(route.Environment, "make a scratch folder: %w", err)
	}
	ctx, call.guard.stop = context.WithCancel(ctx)
	defer call.guard.stop()
	call.logGuard.stop = call.guard.stop
	output, err := p.host.Supervisor.Run(ctx, sandbox.Command{
		Path: path, Args: append(p.arguments(), call.args...), Dir: dir,
		Env: slices.Concat(p.env, call.env), Stdin: strings.NewReader(call.stdin), Progress: &call.guard, Log: &call.logGuard,
	}, sandbox.Limits{})
	if reason := cmp.Or(call.guard.reason, call.logGuard.reason); reason != nil {
		return sandbox.Output{Stdout: output.Stdout[:min(call.guard.read, len(output.Stdout))]}, reason
	}
	if _, ran := errors.AsType[*exec.ExitError](err); err != nil && !ran && ctx.Err() == nil && !errors.Is(err, sandbox.ErrLimit) {
		return output, failure(route.Environment, "%w", err)
	}
	return output, err
}

func (p *program) makeScratch(files map[string]string) (dir string, err error) {
	err = os.MkdirAll(p.host.Scratch, 0o700)
	if err == nil {
		dir, err = os.MkdirTemp(p.host.Scratch, "")
	}
	for name, text := range files {
		if path := filepath.Join(dir, name); err == nil {
			err = cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
		}
	}
	return dir, err
}

func (p *program) ask(ctx context.Context, prompt string, _ int) (reply, error) {
	output, err := p.run(ctx, p.dialect.prepare(p.spec, prompt))
	if fault := faultOf(err); fault != 0 {
		return reply{unsent: fault != route.Breach}, err
	}
	said, complaint := p.dialect.read(output)
	if said == nil {
		said = &reply{text: string(output.Stdout)}
	}
	if said.cutShort || errors.Is(err, errOverrun) {
		said.cutShort = true
		return *said, nil // whatever its exit status
	}
	if complaint == "" && (err != nil || strings.TrimSpace(said.text) == "") {
		complaint = strings.TrimSpace(lastWords(output.Stderr) + " " + lastWords([]byte(said.text)))
	}
	if complaint == "" && err == nil {
		return *said, nil
	}
	ending := "gave no answer"
	if err != nil {
		ending = "ended with " + err.Error()
	}
	complaint = fmt.Sprintf("%s %s: %s", filepath.Base(p.spec.Command[0]), ending, cmp.Or(complaint, "it printed nothing"))
	return *said, cmp.Or(recognize(complaint), error(failure(route.Unknown, "%s", complaint)))
}

var stackFrame = regexp.MustCompile(`(?m)^\s+at .*\n?`)

// lastWords returns the last lines of some output. It keeps whole lines, for half of a key would not be known as one.
func lastWords(output []byte) string {
	const lines, most = 6, 64 << 10
	all := strings.Split(strings.TrimSpace(stackFrame.ReplaceAllString(string(output[max(0, len(output)-most):]), "")), "\n")
	if len(output) > most {
		all = all[1:]
	}
	return strings.Join(all[max(0, len(all)-lines):], " ")
}

// check asks a known program for its version. A plain command is not run, since that may spend.
func (p *program) check(ctx context.Context) (string, error) {
	path, err := p.find()
	if err != nil || p.spec.Provider == plainCommand {
		return path + " can be run", err
	}
	output, err := p.run(ctx, invocation{args: []string{"--version"}})
	if err != nil {
		return "", fmt.Errorf("%s --version: %w: %s", path, err, lastWords(output.Stderr))
	}
	return fmt.Sprintf("%s is %s; only a call tests its login", path, bytes.TrimSpace(output.Stdout)), nil
}
