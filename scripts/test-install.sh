#!/usr/bin/env bash
# Fetches the last commit from a local git URL into a program outside the checkout, and checks that
# the program and the command build without cgo, run, cross-compile, and survive go get -u.
#
# PLATFORMS lists the targets to cross-compile for, and may be empty.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
module=$(go -C "$checkout" list -m)
platforms=${PLATFORMS-darwin/arm64 windows/amd64 linux/arm64}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

step() {
	echo "== ${SECONDS}s: $*"
	"$@"
}

git clone --quiet --bare "$checkout" "$work/deltaloom.git"
export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$work/deltaloom.git.insteadOf" GIT_CONFIG_VALUE_0="https://$module"

# A module cache of its own keeps this commit out of the user's, which still supplies what it has.
proxy=$(go env GOPROXY)
GOPROXY="file://$(go env GOMODCACHE)/cache/download,$proxy"
export GOPROXY GOMODCACHE="$work/modules" GOPRIVATE="$module" GOBIN="$work/bin" GOWORK=off CGO_ENABLED=0 GOFLAGS="-trimpath -modcacherw"

mkdir "$work/program"
cd "$work/program"
git -C "$checkout" archive HEAD:examples quickstart metering leaderboard | tar -x --exclude='*_test.go'
# Every package that applications may import is built, whether an example uses it or not.
mkdir everything
{
	echo "package everything"
	go -C "$checkout" list -f '{{if and .GoFiles (ne .Name "main")}}import _ "{{.ImportPath}}"{{end}}' ./... | grep -v '/internal/\|/examples/'
} >everything/imports.go

build_and_run() {
	go build ./...
	diff <(go run ./quickstart) <(printf 'ann 2 37.25\nbob 1 12.50\n')
}

go mod init example.com/program
step go get "$module"
step go mod tidy
step build_and_run

step go install "$module/cmd/deltaloom@latest"
diff <("$GOBIN/deltaloom" :memory: --format csv -c 'SELECT 6 * 7 AS answer') <(printf 'answer\n42\n')

go get "$module/cmd/deltaloom"
for platform in $platforms; do
	step env GOOS="${platform%/*}" GOARCH="${platform#*/}" go build ./... "$module/cmd/deltaloom"
done

step env GOPROXY="$proxy" go get -u ./...
step build_and_run
echo "== ${SECONDS}s: passed"
