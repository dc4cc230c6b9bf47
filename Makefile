# docs/developing.md describes these targets. `make check` needs no root and no lab.

# The flags of a release, so that every target shares one build cache.
export CGO_ENABLED = 0
export GOFLAGS += -trimpath

golangci-lint_VERSION = 2.12.2
shellcheck_VERSION = 0.11.0
goreleaser_VERSION = 2.11.2
# Last, so that nothing fetched into it replaces the host's tools.
export PATH := $(PATH):$(CURDIR)/.tools/bin

COMPLETER = contrib/completion/kubectl_complete-podcause
SCRIPTS = .ci/run test/e2e/lab $(COMPLETER) $(shell find . -path ./.tools -prune -o -name '*.sh' -print)
PACKAGES = ./...
# lint runs all of vet, and the part that go test adds would analyse every dependency again.
TEST = go test -vet=off -timeout 40m
E2E = $(TEST) -tags e2e -count=1 -v
OLDEST_K8S = 1.30.3
WITH_TOOLS = tools=$$(test/e2e/lab tools) && eval "$$tools" &&

.PHONY: build install dist goreleaser golangci-lint shellcheck check test lint docs fixture bench record record-demo
.PHONY: e2e e2e-scale e2e-install e2e-browser e2e-lab e2e-release e2e-release-default e2e-release-oldest

build:
	go build -o bin/ ./cmd/kubectl-podcause

install:
	go install ./cmd/kubectl-podcause
	binary=$$(go list -f '{{.Target}}' ./cmd/kubectl-podcause) && \
	install $(COMPLETER)$(if $(shell go env GOEXE),.exe.cmd) "$$(dirname "$$binary")"

# docs/install.md lists the settings. TARGETS=host builds this machine's archive alone.
dist: goreleaser
	contrib/dist.sh

# fetch-NAME puts the pinned version of a tool in .tools/bin.
fetch-%:
	@echo "Fetching $* $($*_VERSION) from conda-forge into .tools"
	@test -x .tools/$*-$($*_VERSION)/bin/$* || \
		micromamba create -q -y -p "$(CURDIR)/.tools/$*-$($*_VERSION)" -c conda-forge $*=$($*_VERSION)
	@mkdir -p .tools/bin && ln -sf ../$*-$($*_VERSION)/bin/$* .tools/bin/$*

goreleaser:
	@if command -v $@ >/dev/null; then :; \
	elif command -v micromamba >/dev/null; then $(MAKE) --no-print-directory fetch-$@; \
	else \
		echo "Compiling GoReleaser $($@_VERSION) into .tools, which takes minutes; one on PATH is used instead"; \
		GOBIN="$(CURDIR)/.tools/bin" go install github.com/goreleaser/goreleaser/v2@v$($@_VERSION); \
	fi

golangci-lint shellcheck:
	@if command -v $@ >/dev/null; then :; \
	elif command -v micromamba >/dev/null; then $(MAKE) --no-print-directory fetch-$@; \
	else \
		echo "$@ is not on PATH. Install version $($@_VERSION) or later, for example with 'brew install $@'" >&2; \
		echo "or 'conda install -c conda-forge $@'. If micromamba is on PATH, make fetches it into .tools." >&2; \
		exit 1; \
	fi

check: lint test

test:
	$(TEST) $(PACKAGES)

# Without env, the make of macOS would not search the PATH that is set above.
lint: golangci-lint shellcheck
	go vet ./...
	go vet -tags e2e ./test/...
	env golangci-lint run --allow-serial-runners ./...
	env shellcheck $(SCRIPTS)

# There is one lab, and the suites have deadlines, so they never run side by side.
.NOTPARALLEL:
e2e: e2e-scale e2e-install e2e-browser e2e-lab e2e-release

e2e-install: goreleaser
e2e-scale e2e-install e2e-browser:
	$(WITH_TOOLS) $(E2E) ./test/$(@:e2e-%=%)

e2e-lab:
	$(E2E) ./test/e2e

e2e-release: e2e-release-default e2e-release-oldest

e2e-release-default:
	E2E_FAULTS=none $(E2E) ./test/e2e

# The evidence for a safe release differs between versions of Kubernetes.
e2e-release-oldest:
	E2E_FAULTS=none LAB_K8S=$(OLDEST_K8S) $(E2E) ./test/e2e

# FAULTS=cni,term records only those.
record:
	E2E_FAULTS=$(FAULTS) $(E2E) ./test/e2e -record

record-demo:
	E2E_FAULTS=crash,term $(E2E) ./test/e2e -run TestLab/output/Demo -record-demo

bench:
	$(WITH_TOOLS) go run ./test/scale/bench $(SIZES)

docs:
	go generate ./...

# docs/fixtures.md describes FROM and TO.
fixture:
	@go run ./test/fixture/convert "$(FROM)" "$(TO)"
