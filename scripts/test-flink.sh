#!/usr/bin/env bash
# Runs exported jobs on Flink, which it first installs from conda-forge if it is missing.
# Arguments go to the test.
set -euo pipefail
cd "$(dirname "$0")/.."

prefix="${XDG_CACHE_HOME:-$HOME/.cache}/deltaloom/flink-2.1"
if [ ! -x "$prefix/bin/java" ]; then
	if ! command -v micromamba >/dev/null; then
		echo "install micromamba, which this needs to fetch Flink and Java" >&2
		exit 1
	fi
	micromamba create -q -y -p "$prefix" -c conda-forge apache-flink=2.1 openjdk=17
fi
go test ./cmd/deltaloom/internal/flink -v -count 1 -timeout 0 -run OnFlink -flink "$prefix" "$@"
