# build, install, test and docs need only Go. lint needs golangci-lint and shellcheck.
# e2e, record and bench need root on Linux; test/e2e/doc.go lists their settings.

# The flags of a release, so that every target shares one build cache.
export CGO_ENABLED = 0
export GOFLAGS += -trimpath

SCRIPTS = .ci/run test/e2e/lab $(shell find . -name '*.sh')
E2E = go test -tags e2e -count=1 -timeout 40m -v
WITH_TOOLS = tools=$$(test/e2e/lab tools) && eval "$$tools" &&

.PHONY: build install test lint e2e record bench docs

build:
	go build -o bin/ ./cmd/kubectl-podcause

install:
	go install ./cmd/kubectl-podcause

test:
	go test ./...

lint:
	go vet ./...
	go vet -tags e2e ./test/...
	golangci-lint run ./...
	shellcheck $(SCRIPTS)

e2e:
	$(WITH_TOOLS) $(E2E) ./test/scale
	$(E2E) ./test/e2e

record:
	$(E2E) ./test/e2e -record

bench:
	$(WITH_TOOLS) go run ./test/scale/bench $(SIZES)

docs:
	go generate ./...
