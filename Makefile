# Needs only Go, git and make. Lean and the linter are installed on demand, in the
# user's cache.

.PHONY: snapshot soak vuln build install demo test lint bench lean

build:
	go build -o bin/qedmesh ./cmd/qedmesh

install:
	go install ./cmd/qedmesh

lean:
	@go run ./verify/toolchain/install >/dev/null

demo: build lean
	bin/qedmesh demo

# Many tests mostly wait for other processes, so more run at once than there are cores.
# One that needs another program, or root, is skipped without it.
# The slowest packages start first, or they would run on alone at the end.
PACKAGES ?= ./cmd/qedmesh ./verify/worker ./simnet ./internal/project/lake ./...
test: lean
	go test -vet=off -p 3 -parallel 4 -timeout 16m $(TESTFLAGS) $(PACKAGES)

# The linter's cache holds paths, so each checkout has its own.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/bin/lint-cache
lint:
	go vet ./...
	cd bench && go vet ./...
	"$$(scripts/tool golangci-lint 2.12.2)/golangci-lint" run ./...
	cd bench && "$$(../scripts/tool golangci-lint 2.12.2)/golangci-lint" run ./...

# Outside programs and inputs are given by path; docs/internals/measuring.md says how.
bench: build lean
	go run -C bench ./table -qedmesh ../bin/qedmesh -only "$(ONLY)" -repl "$(abspath $(REPL))" \
		-comparator "$(abspath $(COMPARATOR))" -pool "$(abspath $(POOL))" -holes "$(abspath $(HOLES))" -hard "$(abspath $(HARD))" \
		$(if $(FILES),-files $(FILES)) $(if $(APPLIED),-applied $(APPLIED))

# Five nodes for 45 minutes, with faults. It needs root, ip and nft.
soak: build lean
	go run -C bench ./soak -qedmesh "$(CURDIR)/bin/qedmesh"

# The archives and Debian packages, in dist/.
snapshot:
	"$$(scripts/tool goreleaser)/goreleaser" release --snapshot --clean

# It needs Go's vulnerability database. VULNDB=file:///PATH names a copy.
VULNDB ?= https://vuln.go.dev
vuln:
	go run golang.org/x/vuln/cmd/govulncheck@v1.8.0 -db "$(VULNDB)" ./...
