#!/bin/sh
# Builds dist/ for `make dist`, whose TARGETS, VERSION and DIST_URL arrive in the environment.
set -eu
cd "$(dirname "$0")/.."

fail() {
  echo "make dist: $1" >&2
  exit 2
}

# GoReleaser would find the version itself, but it ignores every tag of a clone that has no remote.
describe() {
  # Without this, a source tree unpacked inside another repository would take that one's tag.
  [ -e .git ] || { echo v0.0.0-snapshot && return; }
  name=$(git describe --tags --match 'v[0-9]*' 2>/dev/null) || name=v0.0.0-snapshot-g$(git rev-parse --short HEAD)
  # An untracked file is compiled too, and `git describe --dirty` overlooks it.
  [ -z "$(git status --porcelain)" ] || name=$name-dirty
  echo "$name"
}

[ "${TARGETS:-}" != host ] || TARGETS=$(go env GOHOSTOS)_$(go env GOHOSTARCH)
for target in ${TARGETS:-}; do
  grep -qF "targets: [$target]" .goreleaser.yaml ||
    fail "no target $target; TARGETS is host, or any of: $(sed -n 's/^ *targets: \[\(.*\)\]$/\1/p' .goreleaser.yaml | xargs)"
done

VERSION=${VERSION:-$(describe)}
echo "$VERSION" | grep -Eq '^v[0-9]+\.[0-9]+\.[0-9]+([-+][0-9A-Za-z.+-]+)?$' ||
  fail "krew needs a version such as v1.2.3, and this is $VERSION; tag the commit so, or set VERSION"

# With the commit's date on every file, the same commit gives the same checksums.
if [ -e .git ]; then
  DIST_DATE=$(git log -1 --format=%cI)
  DIST_EPOCH=$(git log -1 --format=%ct)
fi

export TARGETS VERSION DIST_DATE DIST_EPOCH
# A snapshot is never published. Go already uses every core for one target.
exec goreleaser release --snapshot --clean --parallelism 1
