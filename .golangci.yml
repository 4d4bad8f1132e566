version: "2"

run:
  tests: true

formatters:
  enable: [gofmt]

linters:
  default: standard
  enable: [copyloopvar, depguard, errorlint, forbidigo, nolintlint, unconvert, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: '^(node/.+|(verify/backpressure|crdt|shard)/[^/]+)\.go$'
      - linters: [forbidigo]
        path: _test\.go$
  settings:
    forbidigo:
      forbid:
        - { pattern: '^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$', msg: a state machine is told the time }
    # Each layer may import only the ones below it. docs/internals/architecture.md has the table.
    depguard:
      rules:
        shard-and-crdt:
          files: ["**/shard/*.go", "**/crdt/*.go", "!$test"]
          list-mode: lax
          deny:
            - { pkg: github.com/qedmesh/qedmesh, desc: "shard and crdt import nothing of ours" }
        helpers:
          files: ["**/internal/fault/**", "**/internal/fsutil/**", "**/internal/inode/**", "**/internal/usertext/**", "**/internal/statefile/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/qedmesh/qedmesh/internal/fault
          deny:
            - { pkg: github.com/qedmesh/qedmesh, desc: "what all may import knows nothing of them" }
        store-and-gossip:
          files: ["**/crdt/store/**", "**/gossip/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/qedmesh/qedmesh/crdt$
            - github.com/qedmesh/qedmesh/node$
            - github.com/qedmesh/qedmesh/internal/fault
            - github.com/qedmesh/qedmesh/internal/fsutil
          deny:
            - { pkg: github.com/qedmesh/qedmesh, desc: "the disk and the network know only records and events" }
        verify:
          files: ["**/verify/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/qedmesh/qedmesh/crdt$
            - github.com/qedmesh/qedmesh/verify
            - github.com/qedmesh/qedmesh/internal/fault
            - github.com/qedmesh/qedmesh/internal/fsutil
          deny:
            - { pkg: github.com/qedmesh/qedmesh, desc: "checking knows nothing of nodes" }
        rules:
          files: ["**/node/**", "**/verify/backpressure/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/qedmesh/qedmesh/crdt$
            - github.com/qedmesh/qedmesh/shard
            - github.com/qedmesh/qedmesh/verify$
            - github.com/qedmesh/qedmesh/verify/backpressure
            - github.com/qedmesh/qedmesh/node/
            - github.com/qedmesh/qedmesh/internal/usertext
          deny:
            - { pkg: github.com/qedmesh/qedmesh, desc: "a state machine imports only what is pure" }
        # The parts of a node, in the order of node/doc.go. Each may be imported only by those after it.
        node-step:
          files: ["**/node/{anchor,graph,outbox,route}/*.go", "!$test"]
          deny: [{ pkg: github.com/qedmesh/qedmesh/node/step, desc: a part imports only those before it }]
        node-peers:
          files: ["**/node/{anchor,graph,outbox,route,step}/*.go", "!$test"]
          deny: [{ pkg: github.com/qedmesh/qedmesh/node/peers, desc: a part imports only those before it }]
        node-trust:
          files: ["**/node/{anchor,graph,outbox,route,step,peers}/*.go", "!$test"]
          deny: [{ pkg: github.com/qedmesh/qedmesh/node/trust, desc: a part imports only those before it }]
        node-goals:
          files: ["**/node/{anchor,graph,outbox,route,step,peers,trust}/*.go", "!$test"]
          deny: [{ pkg: github.com/qedmesh/qedmesh/node/goals, desc: a part imports only those before it }]
        node-records:
          files: ["**/node/{anchor,graph,outbox,route,step,peers,trust,goals}/*.go", "!$test"]
          deny: [{ pkg: github.com/qedmesh/qedmesh/node/records, desc: a part imports only those before it }]
        node-jobs:
          files: ["**/node/{anchor,graph,outbox,route,step,peers,trust,goals,records}/*.go", "!$test"]
          deny: [{ pkg: github.com/qedmesh/qedmesh/node/jobs, desc: a part imports only those before it }]
        node-waits:
          files: ["**/node/{anchor,graph,outbox,route,step,peers,trust,goals,records,jobs}/*.go", "!$test"]
          deny: [{ pkg: github.com/qedmesh/qedmesh/node/waits, desc: a part imports only those before it }]
        node-offers:
          files: ["**/node/{anchor,graph,outbox,route,step,peers,trust,goals,records,jobs,waits}/*.go", "!$test"]
          deny: [{ pkg: github.com/qedmesh/qedmesh/node/offers, desc: a part imports only those before it }]
        node-lanes:
          files: ["**/node/{anchor,graph,outbox,route,step,peers,trust,goals,records,jobs,waits,offers}/*.go", "!$test"]
          deny: [{ pkg: github.com/qedmesh/qedmesh/node/lanes, desc: a part imports only those before it }]
        node-claims:
          files: ["**/node/{anchor,graph,outbox,route,step,peers,trust,goals,records,jobs,waits,offers,lanes}/*.go", "!$test"]
          deny: [{ pkg: github.com/qedmesh/qedmesh/node/claims, desc: a part imports only those before it }]
        node-deep:
          files: ["**/node/{anchor,graph,outbox,route,step,peers,trust,goals,records,jobs,waits,offers,lanes,claims}/*.go", "!$test"]
          deny: [{ pkg: github.com/qedmesh/qedmesh/node/deep, desc: a part imports only those before it }]
        node-submit:
          files: ["**/node/{anchor,graph,outbox,route,step,peers,trust,goals,records,jobs,waits,offers,lanes,claims,deep}/*.go", "!$test"]
          deny: [{ pkg: github.com/qedmesh/qedmesh/node/submit, desc: a part imports only those before it }]
        node-checks:
          files: ["**/node/{anchor,graph,outbox,route,step,peers,trust,goals,records,jobs,waits,offers,lanes,claims,deep,submit}/*.go", "!$test"]
          deny: [{ pkg: github.com/qedmesh/qedmesh/node/checks, desc: a part imports only those before it }]
        node-leases:
          files: ["**/node/{anchor,graph,outbox,route,step,peers,trust,goals,records,jobs,waits,offers,lanes,claims,deep,submit,checks}/*.go", "!$test"]
          deny: [{ pkg: github.com/qedmesh/qedmesh/node/leases, desc: a part imports only those before it }]
        node-agents:
          files: ["**/node/{anchor,graph,outbox,route,step,peers,trust,goals,records,jobs,waits,offers,lanes,claims,deep,submit,checks,leases}/*.go", "!$test"]
          deny: [{ pkg: github.com/qedmesh/qedmesh/node/agents, desc: a part imports only those before it }]
        node-view:
          files: ["**/node/{anchor,graph,outbox,route,step,peers,trust,goals,records,jobs,waits,offers,lanes,claims,deep,submit,checks,leases,agents}/*.go", "!$test"]
          deny: [{ pkg: github.com/qedmesh/qedmesh/node/view, desc: a part imports only those before it }]
        projects-and-lanes:
          files: ["**/internal/project/**", "**/internal/prover/**", "**/internal/repair/**", "**/internal/model/**", "**/internal/agent/offer/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/qedmesh/qedmesh/crdt$
            - github.com/qedmesh/qedmesh/verify
            - github.com/qedmesh/qedmesh/node$
            - github.com/qedmesh/qedmesh/internal/fault
            - github.com/qedmesh/qedmesh/internal/fsutil
            - github.com/qedmesh/qedmesh/internal/project
            - github.com/qedmesh/qedmesh/internal/prover
            - github.com/qedmesh/qedmesh/internal/inode
            - github.com/qedmesh/qedmesh/internal/forge/git
            - github.com/qedmesh/qedmesh/internal/model
            - github.com/qedmesh/qedmesh/node/graph
            - github.com/qedmesh/qedmesh/node/route
            - github.com/qedmesh/qedmesh/internal/statefile
            - github.com/qedmesh/qedmesh/internal/usertext
          deny:
            - { pkg: github.com/qedmesh/qedmesh, desc: "proving knows nothing of peers or pull requests" }
        projects:
          files: ["**/internal/project/**", "!$test"]
          deny:
            - { pkg: github.com/qedmesh/qedmesh/internal/prover, desc: "a project knows nothing of who uses its holes" }
            - { pkg: github.com/qedmesh/qedmesh/internal/model, desc: "a project knows nothing of who uses its holes" }
        git:
          files: ["**/internal/project/**", "**/internal/prover/**", "**/internal/repair/**", "**/internal/model/**", "**/internal/agent/offer/**", "!**/sorrydb/**", "!$test"]
          deny:
            - { pkg: github.com/qedmesh/qedmesh/internal/forge/git, desc: "of these only sorrydb runs git, since its lists name commits" }
        mcp:
          files: ["**/internal/agent/mcp/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/qedmesh/qedmesh/crdt$
            - github.com/qedmesh/qedmesh/node$
            - github.com/qedmesh/qedmesh/verify$
            - github.com/qedmesh/qedmesh/internal/api
            - github.com/qedmesh/qedmesh/internal/daemon
            - github.com/qedmesh/qedmesh/internal/fault
            - github.com/qedmesh/qedmesh/internal/project/prooftext
            - github.com/qedmesh/qedmesh/internal/usertext
          deny:
            - { pkg: github.com/qedmesh/qedmesh, desc: "the MCP server only calls the node's routes" }
        forge:
          files: ["**/internal/forge/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/qedmesh/qedmesh/crdt$
            - github.com/qedmesh/qedmesh/internal/donor/downloads
            - github.com/qedmesh/qedmesh/internal/fault
            - github.com/qedmesh/qedmesh/internal/fsutil
            - github.com/qedmesh/qedmesh/internal/forge
            - github.com/qedmesh/qedmesh/node/outbox
            - github.com/qedmesh/qedmesh/internal/project$
            - github.com/qedmesh/qedmesh/internal/usertext
          deny:
            - { pkg: github.com/qedmesh/qedmesh, desc: "pull requests know only proofs and patches" }
        caps-and-api:
          files: ["**/internal/donor/**", "**/internal/api/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/qedmesh/qedmesh/crdt$
            - github.com/qedmesh/qedmesh/internal/api
            - github.com/qedmesh/qedmesh/internal/donor
            - github.com/qedmesh/qedmesh/internal/fault
            - github.com/qedmesh/qedmesh/internal/fsutil
            - github.com/qedmesh/qedmesh/internal/statefile
            - github.com/qedmesh/qedmesh/verify/progress
            - github.com/qedmesh/qedmesh/verify/sandbox
          deny:
            - { pkg: github.com/qedmesh/qedmesh, desc: "caps and sockets know nothing of goals or peers" }
        rules-are-pure:
          files: ["**/node/**", "**/verify/backpressure/*.go", "!$test"]
          deny:
            - { pkg: os, desc: a state machine does no I/O }
            - { pkg: net, desc: a state machine does no I/O }
            - { pkg: sync, desc: a state machine has no goroutines }
            - { pkg: context, desc: a state machine never waits }
        testkit:
          files: ["$all", "!**/internal/testkit/**", "!**/bench/**", "!$test"]
          deny:
            - { pkg: github.com/qedmesh/qedmesh/internal/testkit, desc: only tests and benchmarks use the test kit }
        commands:
          files: ["$all", "!**/cmd/**", "!**/bench/**", "!**/internal/demo/**", "!$test"]
          deny:
            - { pkg: github.com/qedmesh/qedmesh/internal/app$, desc: only the command line runs one-shot commands }
        drivers:
          files: ["$all", "!**/cmd/**", "!**/bench/**", "!**/internal/demo/**", "!**/internal/app/**", "!**/internal/agent/mcp/**", "!**/simnet/**", "!**/internal/sim/**", "!$test"]
          deny:
            - { pkg: github.com/qedmesh/qedmesh/internal/daemon, desc: only commands use the daemon }
            - { pkg: github.com/qedmesh/qedmesh/simnet, desc: only commands use the simulator }
        layouts:
          files: ["**/cmd/**", "**/internal/app/**", "**/internal/daemon/**", "**/internal/datadir/**", "**/internal/upstream/**", "!$test"]
          deny:
            - { pkg: github.com/qedmesh/qedmesh/internal/project/unsorry, desc: "internal/workspace picks the layout, and the rest ask it" }
        simnet:
          files: ["**/simnet/**", "**/internal/sim/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/qedmesh/qedmesh/crdt$
            - github.com/qedmesh/qedmesh/node
            - github.com/qedmesh/qedmesh/internal/fault
            - github.com/qedmesh/qedmesh/internal/fsutil
            - github.com/qedmesh/qedmesh/internal/sim
            - github.com/qedmesh/qedmesh/internal/usertext
            - github.com/qedmesh/qedmesh/shard
            - github.com/qedmesh/qedmesh/simnet
            - github.com/qedmesh/qedmesh/verify$
            - github.com/qedmesh/qedmesh/verify/backpressure
          deny:
            - { pkg: github.com/qedmesh/qedmesh, desc: "the simulator has its own disk, network, forge and Lean" }

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
