// Package mcp serves one agent over the Model Context Protocol. Each tool is one call to the project's node,
// which many such servers share.
package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/usertext"
	"github.com/qedmesh/qedmesh/node"
)

const instructions = "Proves the `sorry`s of this Lean project, beside other agents. " +
	"Take a goal, explore it with try and search, and offer the proof; or drop the goal with a note. " +
	"A goal is done only when offer says `accept: proved` or `is false`, or prove says `proved` or `refuted`. " +
	"No tool changes a file: `qedmesh apply` in a shell writes the accepted proofs."

const (
	// maxAnswer bounds a tool's text, in bytes.
	maxAnswer = 24 << 10
	// heartbeat is the longest silence during a call whose client has asked for progress. Some clients give up after silence.
	heartbeat = 5 * time.Second
)

// Node is the way to the project's node.
type Node interface {
	Use(context.Context, func(*api.Client) error) error
}

// Config is what a session is served with.
type Config struct {
	Node    Node
	Version string
	Dir     string // where a relative FILE starts
	Name    string // to credit; empty for the name that the client gives itself
	// PeerNotes lets the agent read text that was written on other nodes.
	PeerNotes bool
	// Filter returns the test of whether a goal is in one of the files or folders, and in one of the states. An empty list means any.
	Filter func(files, states []string) (func(node.Listing) bool, error)
}

// session is one client's connection.
type session struct {
	Config
	server *sdk.Server
	ended  context.Context
	claims claims
}

// Serve answers the client on stdin and stdout until it leaves or ctx ends, and then gives up its claims.
func Serve(ctx context.Context, config Config) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &session{Config: config, ended: ctx, claims: claims{node: config.Node, token: strings.ToLower(rand.Text())}}
	s.server = sdk.NewServer(&sdk.Implementation{Name: "qedmesh", Version: config.Version}, &sdk.ServerOptions{
		Instructions: instructions, Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
	})
	s.addTools()
	var keeping sync.WaitGroup
	keeping.Go(func() { s.claims.keep(ctx) })
	err := s.server.Run(ctx, &sdk.StdioTransport{})
	if ctx.Err() != nil { // a signal is how many clients end a server
		err = nil
	}
	cancel()
	keeping.Wait()
	s.claims.release(ctx)
	return err
}

// answer is what a tool says. One that has failed reaches the client as an error.
type answer struct {
	text   string
	failed bool
}

// addTool adds a tool whose arguments are the fields of In.
func addTool[In any](s *session, tool *sdk.Tool, handle func(context.Context, daemon.Agent, In) (answer, error)) {
	// The SDK takes `any` to mean a tool with no structured output.
	sdk.AddTool(s.server, tool, func(ctx context.Context, request *sdk.CallToolRequest, arguments In) (*sdk.CallToolResult, any, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(s.ended, cancel)()
		ctx, stop := reportingProgress(ctx, request)
		defer stop()
		agent := daemon.Agent{Name: s.Name, Token: s.claims.token}
		if client := request.ClientInfo(); client != nil {
			agent.Name = cmp.Or(s.Name, client.Name)
		}
		said, err := handle(ctx, agent, arguments)
		if err != nil {
			said = answer{text: "error: " + usertext.PlainLines(err.Error()), failed: true}
		}
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: clip(said.text)}}, IsError: said.failed}, nil, nil
	})
}

// clip leaves out the middle of a text that is over maxAnswer, since the verdict comes first and the goals last.
func clip(text string) string {
	text = strings.TrimSpace(text)
	if len(text) <= maxAnswer {
		return text
	}
	const half = maxAnswer / 2
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[%d bytes are left out]\n%s", text[:half], len(text)-maxAnswer, text[len(text)-half:]), "")
}

// reportingProgress returns a context in which the client is told what the node is doing, if it has asked, until stop is called.
func reportingProgress(ctx context.Context, request *sdk.CallToolRequest) (_ context.Context, stop func()) {
	token := request.Params.GetProgressToken()
	if token == nil {
		return ctx, func() {}
	}
	lines, stopping, stopped := make(chan string), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for progress := (sdk.ProgressNotificationParams{ProgressToken: token, Message: "working"}); ; {
			select {
			case <-stopping:
				return
			case progress.Message = <-lines:
			case <-time.After(heartbeat):
			}
			progress.Progress++
			_ = request.Session.NotifyProgress(ctx, new(progress)) // this fails only if the call is over
		}
	}()
	listen := func(line string) {
		select {
		case lines <- usertext.Plain(line):
		case <-stopping:
		}
	}
	return api.WithProgress(ctx, listen), func() {
		close(stopping)
		<-stopped
	}
}

// call asks one route of the node.
func call[Request, Reply any](ctx context.Context, node Node, route api.Route[Request, Reply], request Request) (reply Reply, err error) {
	err = node.Use(ctx, func(client *api.Client) (err error) {
		reply, err = route.Call(ctx, client, request)
		return err
	})
	return reply, err
}
