package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/gofrs/flock"

	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/datadir"
)

// An on-demand node is a process of its own, which the first client that needs a node starts. Each client has a shared lock on
// clientsFile, which the system frees however the client ends. The node stops once it gets that lock for itself, and
// keeps it until it has stopped, so that no client meets a node that is about to go.
const (
	clientsFile   = "clients.lock"
	clientsPoll   = 250 * time.Millisecond
	startStopPoll = 25 * time.Millisecond
	// stopPatience is how long a call waits for another node, when the one that it asked has stopped.
	stopPatience = 30 * time.Second
)

// onDemand lists the services of such a node. It attempts no goal unasked, calls no model and opens no pull request.
var onDemand = []daemon.Service{
	daemon.RememberOptions, daemon.FindToolchain, daemon.ObeyCaps, daemon.ServeSocket, daemon.ServeDashboard,
	daemon.JoinMesh, daemon.FollowUpstream, daemon.SubmitProofs, daemon.UseAnchors, daemon.MaintainStore,
}

// RunOnDemand runs a node until it has no client, or until OpenNode replaces it. It does nothing if a node is running.
func RunOnDemand(ctx context.Context, options daemon.Options) error {
	data, err := options.DataDir()
	if err != nil {
		return err
	}
	clients := flock.New(filepath.Join(data, clientsFile))
	defer clients.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		_, _ = clients.TryLockContext(ctx, clientsPoll) // an error, as for a deleted data directory, stops the node too
		stop()
	}()
	d, err := daemon.Open(ctx, options, append(onDemand, daemon.GiveWay(stop))...)
	if err != nil {
		if ctx.Err() != nil || errors.Is(err, datadir.ErrRunning) {
			return nil
		}
		return err
	}
	_, err = d.Run(ctx)
	return errors.Join(err, d.Close())
}

// OpenNode opens a node with all services. It takes the place of an on-demand node, whose clients then use it.
func OpenNode(ctx context.Context, options daemon.Options) (*daemon.Daemon, error) {
	for {
		d, err := daemon.Open(ctx, options, daemon.AllServices...)
		if !errors.Is(err, datadir.ErrRunning) || !askToGiveWay(ctx, options) {
			return d, err
		}
		time.Sleep(startStopPoll)
	}
}

// askToGiveWay asks the running node to stop, and reports whether it has or will.
func askToGiveWay(ctx context.Context, options daemon.Options) bool {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second) // any other node refuses only once it has started
	defer cancel()
	data, err := options.DataDir()
	if err != nil {
		return false
	}
	if client, running := api.Dial(ctx, data); running {
		_, err = daemon.GiveWayRoute.Call(ctx, client, api.None{})
	}
	return ctx.Err() == nil && (err == nil || errors.Is(err, api.ErrStopped))
}

// keepOnDemandNode keeps an on-demand node from stopping until release is called. It waits for one that is stopping.
func keepOnDemandNode(ctx context.Context, data string) (release func() error) {
	clients := flock.New(filepath.Join(data, clientsFile), flock.SetFlag(os.O_RDONLY))
	_, _ = clients.TryRLockContext(ctx, startStopPoll) // without the file, there has never been such a node
	return clients.Close
}

// SharedNode is a long-lived client's way to the project's node. It starts an on-demand node whenever none is running.
type SharedNode struct {
	Options daemon.Options
	Args    []string // with which this program calls RunOnDemand

	mu      sync.Mutex
	data    string
	release func() error // nil until the first use
	started *nodeProcess // the last that this client started
}

// Use calls use with a client of the node. If that node stops meanwhile, it calls use again with the next.
func (s *SharedNode) Use(ctx context.Context, use func(*api.Client) error) error {
	var giveUp time.Time
	_, err := backoff.Retry(ctx, func() (_ api.None, err error) {
		client, err := s.connect(ctx)
		if err == nil {
			err = use(client)
		}
		if giveUp.IsZero() {
			giveUp = time.Now().Add(stopPatience)
		}
		if err != nil && (!errors.Is(err, api.ErrStopped) || time.Now().After(giveUp)) {
			err = backoff.Permanent(err)
		}
		return api.None{}, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(clientsPoll)), backoff.WithMaxElapsedTime(0))
	return err
}

// Close lets an on-demand node stop, unless it has other clients.
func (s *SharedNode) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.release == nil {
		return nil
	}
	return s.release()
}

func (s *SharedNode) connect(ctx context.Context) (*api.Client, error) {
	for {
		client, err := s.dialOrStart(ctx)
		if client != nil || err != nil {
			return client, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(startStopPoll):
		}
	}
}

// dialOrStart returns nil while a node is starting. If ours has failed it says why, once, and the next call starts another.
func (s *SharedNode) dialOrStart(ctx context.Context) (_ *api.Client, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.register(ctx); err != nil {
		return nil, err
	}
	if client, running := api.Dial(ctx, s.data); running {
		return client, nil
	}
	if s.started == nil {
		api.Progress(ctx, "starting a node")
		s.started, err = startNode(s.Args)
		return nil, err
	}
	select {
	case err = <-s.started.ended:
		s.started = nil
	default:
	}
	return nil, err
}

// register makes this process one of the node's clients, if it is not yet.
func (s *SharedNode) register(ctx context.Context) (err error) {
	if s.release != nil {
		return nil
	}
	s.data, err = s.Options.DataDir()
	if err == nil {
		err = os.MkdirAll(s.data, 0o700)
	}
	if err != nil {
		return err
	}
	clients := flock.New(filepath.Join(s.data, clientsFile))
	if _, err := clients.TryRLockContext(ctx, startStopPoll); err != nil {
		return err
	}
	s.release = clients.Close
	return nil
}

// nodeProcess is an on-demand node.
type nodeProcess struct{ ended chan error }

// startNode runs this program in a session of its own, so that it outlives a client whose process group is killed.
func startNode(args []string) (*nodeProcess, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	stderr, err := os.CreateTemp("", "qedmesh-") // a pipe would break when this process ends
	if err != nil {
		return nil, err
	}
	command := exec.Command(self, args...)
	command.Stderr, command.SysProcAttr = stderr, &syscall.SysProcAttr{Setsid: true}
	if err := errors.Join(os.Remove(stderr.Name()), command.Start()); err != nil {
		return nil, errors.Join(fmt.Errorf("start a node: %w", err), stderr.Close())
	}
	process := &nodeProcess{make(chan error, 1)}
	go func() {
		defer stderr.Close()
		_ = command.Wait() // the status is read below
		if command.ProcessState.ExitCode() <= 0 {
			process.ended <- nil // it stopped, or was killed, and another may well run
			return
		}
		const longest = 4 << 10
		said, _ := io.ReadAll(io.NewSectionReader(stderr, 0, longest)) // as much as can be read
		process.ended <- fmt.Errorf("the node failed: %s", strings.TrimPrefix(strings.TrimSpace(string(said)), "qedmesh: "))
	}()
	return process, nil
}
