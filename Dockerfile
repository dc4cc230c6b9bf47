ARG GO_IMAGE=golang:1.26

FROM --platform=$BUILDPLATFORM $GO_IMAGE AS build
ARG TARGETARCH
ARG VERSION=dev
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath \
    -ldflags "-s -w -X github.com/podcause/podcause/internal/cli.version=$VERSION" \
    -o /kubectl-podcause ./cmd/kubectl-podcause

FROM scratch
COPY --from=build /kubectl-podcause /kubectl-podcause
COPY LICENSE /LICENSE
USER 65532:65532
ENTRYPOINT ["/kubectl-podcause"]
