version: "2"

run:
  tests: true

formatters:
  enable: [gofmt]

linters:
  default: standard
  enable: [copyloopvar, depguard, errorlint, nolintlint, unconvert, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    depguard:
      rules:
        shard-and-crdt-stand-alone:
          files: ["**/shard/*.go", "**/crdt/*.go", "!$test"]
          deny:
            - pkg: github.com/qedmesh/qedmesh
              desc: shard and crdt import nothing of ours
        node-is-pure:
          files: ["**/node/*.go", "!$test"]
          deny:
            - { pkg: os, desc: the state machine does no I/O }
            - { pkg: net, desc: the state machine does no I/O }
            - { pkg: sync, desc: the state machine has no goroutines }
            - { pkg: context, desc: the state machine never waits }
            - { pkg: github.com/qedmesh/qedmesh/gossip, desc: the daemon drives the network }
            - { pkg: github.com/qedmesh/qedmesh/crdt/store, desc: the daemon drives the disk }
        lower-layers-know-no-daemon:
          files: ["**/gossip/**", "**/verify/**", "**/crdt/**", "**/simnet/**", "!$test"]
          deny:
            - { pkg: github.com/qedmesh/qedmesh/node/daemon, desc: only commands use the daemon }

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
