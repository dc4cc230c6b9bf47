# `make dist` runs this through contrib/dist.sh, which sets VERSION, TARGETS, DIST_DATE and DIST_EPOCH.
version: 2
project_name: kubectl-podcause

snapshot:
  version_template: '{{ trimprefix (envOrDefault "VERSION" "v0.0.0-snapshot") "v" }}'

# A build for each target, because a release can skip a build but not one of its targets.
builds:
  - &build
    id: linux_amd64
    targets: [linux_amd64]
    skip: '{{ not (contains (envOrDefault "TARGETS" "linux_amd64") "linux_amd64") }}'
    main: ./cmd/kubectl-podcause
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    mod_timestamp: '{{ envOrDefault "DIST_EPOCH" "" }}'
    ldflags: ['-s -w -X github.com/podcause/podcause/internal/cli.version=v{{ .Version }}']
  - <<: *build
    id: linux_arm64
    targets: [linux_arm64]
    skip: '{{ not (contains (envOrDefault "TARGETS" "linux_arm64") "linux_arm64") }}'
  - <<: *build
    id: darwin_amd64
    targets: [darwin_amd64]
    skip: '{{ not (contains (envOrDefault "TARGETS" "darwin_amd64") "darwin_amd64") }}'
  - <<: *build
    id: darwin_arm64
    targets: [darwin_arm64]
    skip: '{{ not (contains (envOrDefault "TARGETS" "darwin_arm64") "darwin_arm64") }}'
  - <<: *build
    id: windows_amd64
    targets: [windows_amd64]
    skip: '{{ not (contains (envOrDefault "TARGETS" "windows_amd64") "windows_amd64") }}'
  - <<: *build
    id: windows_arm64
    targets: [windows_arm64]
    skip: '{{ not (contains (envOrDefault "TARGETS" "windows_arm64") "windows_arm64") }}'

archives:
  - name_template: '{{ .ProjectName }}_v{{ .Version }}_{{ .Os }}_{{ .Arch }}'
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    builds_info: &program
      owner: root
      group: root
      mode: 0755
      mtime: '{{ envOrDefault "DIST_DATE" .Date }}'
    files:
      - src: 'contrib/completion/kubectl_complete-podcause{{ if eq .Os "windows" }}.exe.cmd{{ end }}'
        strip_parent: true
        info: *program
      - src: contrib/k9s/podcause.yaml
        info: &text
          <<: *program
          mode: 0644
      - {src: LICENSE, info: *text}
      - {src: README.md, info: *text}
      - {src: docs/*.md, info: *text}
      - {src: docs/causes/*.md, info: *text}

checksum:
  name_template: checksums.txt

krews:
  - name: podcause
    # Until the archives have an address this is a bare file name, and krew needs --archive.
    url_template: '{{ with envOrDefault "DIST_URL" "" }}{{ trimsuffix . "/" }}/{{ end }}{{ .ArtifactName }}'
    skip_upload: true
    short_description: Say why a pod is stuck Terminating or crashing
    description: |
      Says why a pod is stuck in Terminating or keeps crashing, shows the
      proof, and gives the smallest fix. It needs no agent in the cluster,
      and by default it only reads.
    caveats: |
      Try it without a cluster:
        kubectl podcause demo
      krew does not set up completion. For that, see:
        kubectl podcause completion --help

release:
  disable: true
