# build, install, dist, test and docs need only Go. lint needs golangci-lint and shellcheck.
# e2e, record and bench need root on Linux; test/e2e/doc.go lists their settings.

# The flags of a release, so that every target shares one build cache.
export CGO_ENABLED = 0
export GOFLAGS += -trimpath

GORELEASER_VERSION = 2.11.2
# Last, so that nothing fetched into it replaces the host's tools.
export PATH := $(PATH):$(CURDIR)/.tools/bin

COMPLETER = contrib/completion/kubectl_complete-podcause
SCRIPTS = .ci/run test/e2e/lab $(COMPLETER) $(shell find . -path ./.tools -prune -o -name '*.sh' -print)
# lint runs all of vet, and the part that go test adds would analyse every dependency again.
TEST = go test -vet=off
E2E = $(TEST) -tags e2e -count=1 -timeout 40m -v
BARE = TestReleaseOnABareLab
OLDEST_K8S = 1.30.3
WITH_TOOLS = tools=$$(test/e2e/lab tools) && eval "$$tools" &&

.PHONY: fixture build install dist goreleaser test lint e2e e2e-release record bench docs

build:
	go build -o bin/ ./cmd/kubectl-podcause

install:
	go install ./cmd/kubectl-podcause
	binary=$$(go list -f '{{.Target}}' ./cmd/kubectl-podcause) && \
	install $(COMPLETER)$(if $(shell go env GOEXE),.exe.cmd) "$$(dirname "$$binary")"

# docs/install.md lists the settings. TARGETS=host builds this machine's archive alone.
dist: goreleaser
	contrib/dist.sh

goreleaser:
	@if command -v goreleaser >/dev/null; then :; \
	elif command -v micromamba >/dev/null; then \
		echo "Fetching GoReleaser $(GORELEASER_VERSION) into .tools"; \
		micromamba create -q -y -p "$(CURDIR)/.tools" -c conda-forge goreleaser=$(GORELEASER_VERSION); \
	else \
		echo "Compiling GoReleaser $(GORELEASER_VERSION) into .tools, which takes minutes; one on PATH is used instead"; \
		GOBIN="$(CURDIR)/.tools/bin" go install github.com/goreleaser/goreleaser/v2@v$(GORELEASER_VERSION); \
	fi

test:
	$(TEST) ./...

lint:
	go vet ./...
	go vet -tags e2e ./test/...
	golangci-lint run ./...
	shellcheck $(SCRIPTS)

e2e: goreleaser
	$(WITH_TOOLS) $(E2E) ./test/scale
	$(WITH_TOOLS) $(E2E) ./test/install
	$(WITH_TOOLS) $(E2E) ./test/browser
	$(E2E) ./test/e2e -skip $(BARE)
	$(MAKE) e2e-release

# What a release may rest on differs between versions, so this runs on the oldest too.
e2e-release:
	E2E_FAULTS=none $(E2E) ./test/e2e -run $(BARE)
	E2E_FAULTS=none LAB_K8S=$(OLDEST_K8S) $(E2E) ./test/e2e -run $(BARE)

record:
	$(E2E) ./test/e2e -skip $(BARE) -record

bench:
	$(WITH_TOOLS) go run ./test/scale/bench $(SIZES)

docs:
	go generate ./...

# docs/fixtures.md describes FROM and TO.
fixture:
	@go run ./test/fixture/convert "$(FROM)" "$(TO)"
