package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/textproto"
	"net/url"
	"os/exec"
	"strconv"
	"strings"

	"github.com/qedmesh/qedmesh/bench/must"
)

// server is a running language server of Lean's, with one file open.
type server struct {
	cmd     *exec.Cmd
	input   io.WriteCloser
	output  *bufio.Reader
	uri     string
	version int
	lastID  int

	// The text ends with a line of tactics, which edit replaces.
	lastLine int
	errors   int // in the latest diagnostics
}

// message is a request, a response or a notification of the server's.
type message struct {
	ID     json.RawMessage
	Method string
	Params struct {
		TextDocument struct{ Version int }
		Processing   []struct{}
		Diagnostics  []struct{ Severity int }
	}
}

type object = map[string]any

// startServer starts `lake serve` with some options for Lean, and waits until it has read a file.
func (b *bench) startServer(ctx context.Context, project, path, text string, options ...string) *server {
	cmd := b.command(ctx, project, b.lean.Bin("lake"), append([]string{"serve", "--"}, options...)...)
	s := &server{
		cmd: cmd, input: must.Get(cmd.StdinPipe()), output: bufio.NewReader(must.Get(cmd.StdoutPipe())),
		uri: (&url.URL{Scheme: "file", Path: project + "/" + path}).String(), version: 1, lastLine: strings.Count(text, "\n") - 1,
	}
	must.Do(cmd.Start())
	s.call("initialize", object{"capabilities": object{}})
	s.notify("initialized", object{})
	s.notify("textDocument/didOpen", object{"textDocument": object{"uri": s.uri, "languageId": "lean4", "version": s.version, "text": text}})
	s.settle()
	return s
}

// edit replaces the file's last line, and returns as soon as the server says that it has finished with that version.
func (s *server) edit(line string) {
	s.version++
	at := func(line int) object { return object{"line": line, "character": 0} }
	s.notify("textDocument/didChange", object{
		"textDocument":   object{"uri": s.uri, "version": s.version},
		"contentChanges": []object{{"range": object{"start": at(s.lastLine), "end": at(s.lastLine + 1)}, "text": line + "\n"}},
	})
	for {
		m := s.receive()
		if m.Method == "$/lean/fileProgress" && m.Params.TextDocument.Version == s.version && len(m.Params.Processing) == 0 {
			return
		}
	}
}

// settle waits for all the diagnostics of the latest version, and returns whether none is an error.
func (s *server) settle() bool {
	s.call("textDocument/waitForDiagnostics", object{"uri": s.uri, "version": s.version})
	return s.errors == 0
}

func (s *server) close() {
	s.call("shutdown", nil)
	s.notify("exit", nil)
	_, _ = io.Copy(io.Discard, s.output)
	_ = s.cmd.Wait() // its measurements stand however it ends
}

func (s *server) call(method string, params object) {
	s.lastID++
	s.send(object{"id": s.lastID, "method": method}, params)
	for {
		m := s.receive()
		if m.Method == "" && string(m.ID) == strconv.Itoa(s.lastID) {
			return
		}
	}
}

func (s *server) notify(method string, params object) { s.send(object{"method": method}, params) }

func (s *server) send(m, params object) {
	m["jsonrpc"] = "2.0"
	if params != nil {
		m["params"] = params
	}
	body := must.Get(json.Marshal(m))
	must.Get(fmt.Fprintf(s.input, "Content-Length: %d\r\n\r\n%s", len(body), body))
}

func (s *server) receive() (m message) {
	header := must.Get(textproto.NewReader(s.output).ReadMIMEHeader())
	body := make([]byte, must.Get(strconv.Atoi(header.Get("Content-Length"))))
	must.Get(io.ReadFull(s.output, body))
	must.Do(json.Unmarshal(body, &m))
	if m.Method == "textDocument/publishDiagnostics" {
		s.errors = 0
		for _, diagnostic := range m.Params.Diagnostics {
			if diagnostic.Severity == 1 {
				s.errors++
			}
		}
	}
	return m
}
