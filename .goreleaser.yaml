# `make snapshot` builds all of this into dist/. A tag publishes it: see CONTRIBUTING.md.
version: 2
project_name: qedmesh

builds:
  - main: ./cmd/qedmesh
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    wrap_in_directory: true
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs
      - { src: cmd/qedmesh/completions/*, dst: completions, strip_parent: true }

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: The qedmesh authors
    description: |-
      Peer-to-peer prover for Lean 4 repositories
      Fills in the sorries of a Lean 4 project, on one machine or on many.
    license: Apache-2.0
    section: math
    dependencies: [git, ca-certificates]
    suggests: [elan]
    contents:
      - { src: cmd/qedmesh/completions/qedmesh.bash, dst: /usr/share/bash-completion/completions/qedmesh }
      - { src: cmd/qedmesh/completions/qedmesh.zsh, dst: /usr/share/zsh/vendor-completions/_qedmesh }
      - { src: cmd/qedmesh/completions/qedmesh.fish, dst: /usr/share/fish/vendor_completions.d/qedmesh.fish }
      - { src: LICENSE, dst: /usr/share/doc/qedmesh/copyright }
      - { src: README.md, dst: /usr/share/doc/qedmesh/README.md }
      - { src: CHANGELOG.md, dst: /usr/share/doc/qedmesh/CHANGELOG.md }
      - { src: docs, dst: /usr/share/doc/qedmesh/docs, type: tree }

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "{{ incpatch .Version }}-dev.{{ .ShortCommit }}"

changelog:
  disable: true # CHANGELOG.md is the record
