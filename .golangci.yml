version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usetesting
  settings:
    # The layers of docs/architecture.md, from the top: a package imports only those below its own. The upper
    # layers list what they may not import, and the lower ones what they may. Tests and their helpers are free.
    depguard:
      rules:
        runner:
          list-mode: lax
          files: ["${base-path}/internal/runner/**", "${base-path}/internal/slurm/**", "!$test"]
          deny:
            - {pkg: example.com/jobstages/pipeline$, desc: it is in a higher layer}
        stream:
          list-mode: lax
          files: ["${base-path}/internal/stream/**", "!$test"]
          deny:
            - {pkg: example.com/jobstages/pipeline, desc: it is in a higher layer}
            - {pkg: example.com/jobstages/internal/runner, desc: it is in a higher layer}
        traceio:
          list-mode: lax
          files: ["${base-path}/transforms/traceio/**", "!$test"]
          deny:
            - {pkg: example.com/jobstages/pipeline, desc: it is in a higher layer}
            - {pkg: example.com/jobstages/internal/runner, desc: it is in a higher layer}
            - {pkg: example.com/jobstages/internal/stream, desc: it is in a higher layer}
        question:
          list-mode: lax
          files: ["${base-path}/internal/question/**", "${base-path}/internal/batch/**", "!$test", "!**/*test/*.go"]
          deny:
            - {pkg: example.com/jobstages/pipeline, desc: it is in a higher layer}
            - {pkg: example.com/jobstages/internal/runner, desc: it is in a higher layer}
            - {pkg: example.com/jobstages/internal/stream, desc: it is in a higher layer}
            - {pkg: example.com/jobstages/transforms/traceio, desc: it is in a higher layer}
        stages:
          list-mode: lax
          files: ["${base-path}/transforms/stages/**", "${base-path}/internal/tracker/**", "!$test"]
          deny:
            - {pkg: example.com/jobstages, desc: its steps know nothing of files or reports}
          allow:
            - example.com/jobstages/internal/tracker
            - example.com/jobstages/transforms/dedup
            - example.com/jobstages/transforms/ttlstate
            - example.com/jobstages/internal/job
            - example.com/jobstages/internal/spec
            - example.com/jobstages/internal/cell
            - example.com/jobstages/internal/paths
            - example.com/jobstages/internal/sdk
            - example.com/jobstages/internal/shell
            - example.com/jobstages/internal/words
            - example.com/jobstages/datatypes
        dedup:
          list-mode: lax
          files: ["${base-path}/transforms/dedup/**", "${base-path}/transforms/ttlstate/**", "!$test"]
          deny:
            - {pkg: example.com/jobstages, desc: they know nothing of traces}
          allow:
            - example.com/jobstages/internal/sdk
        input:
          list-mode: lax
          files: ["${base-path}/internal/input/**", "!$test", "!**/*test/*.go"]
          deny:
            - {pkg: example.com/jobstages, desc: it is in a higher layer}
          allow:
            - example.com/jobstages/internal/input
            - example.com/jobstages/internal/job
            - example.com/jobstages/internal/spec
            - example.com/jobstages/internal/spill
            - example.com/jobstages/internal/store
            - example.com/jobstages/internal/cell
            - example.com/jobstages/internal/paths
            - example.com/jobstages/internal/sdk
            - example.com/jobstages/internal/shell
            - example.com/jobstages/internal/words
            - example.com/jobstages/datatypes
        spec:
          list-mode: lax
          files: ["${base-path}/internal/spec/**", "${base-path}/internal/job/**", "!$test"]
          deny:
            - {pkg: example.com/jobstages, desc: they know nothing of files}
          allow:
            - example.com/jobstages/internal/job
            - example.com/jobstages/internal/spec
            - example.com/jobstages/internal/cell
            - example.com/jobstages/internal/paths
            - example.com/jobstages/internal/sdk
            - example.com/jobstages/internal/shell
            - example.com/jobstages/internal/words
            - example.com/jobstages/datatypes
        helpers:
          list-mode: lax
          files: ["${base-path}/internal/{cell,launcher,paths,sdk,shell,spill,store,words}/**", "!$test"]
          deny:
            - {pkg: example.com/jobstages, desc: it is in a higher layer}
          allow:
            - example.com/jobstages/internal/store
            - example.com/jobstages/internal/cell
            - example.com/jobstages/internal/paths
            - example.com/jobstages/internal/sdk
            - example.com/jobstages/internal/shell
            - example.com/jobstages/internal/words
            - example.com/jobstages/datatypes
        values:
          list-mode: lax
          files: ["${base-path}/datatypes/**", "${base-path}/pipeline/runner/**", "!$test"]
          deny:
            - {pkg: example.com/jobstages, desc: it holds values alone}
            - {pkg: github.com/apache/beam, desc: it must serve without Beam}
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - example.com/jobstages
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
