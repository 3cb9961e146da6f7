version: "2"
run:
  build-tags: [real]
  allow-parallel-runners: true
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocognit, gocritic, misspell, nilerr, nolintlint, revive, unconvert, unparam, wastedassign]
  settings:
    depguard:
      rules:
        product:
          files: ["$all", "!$test", "!**/internal/dev/**"]
          deny:
            - {pkg: github.com/gapready/gapready/internal/dev/rig, desc: the rig is for tests}
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
