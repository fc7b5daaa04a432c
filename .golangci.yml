version: "2"
run:
  build-tags: [e2e]
  allow-serial-runners: true
linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable: [errorlint, misspell, nilerr, revive, unconvert]
  settings:
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
  exclusions:
    presets: [std-error-handling] # Close, Flush, Remove and printing
    rules:
      - {path: runtime/commands/, linters: [staticcheck], text: ST1005} # these errors are Slurm's texts
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
