#!/bin/sh
# Runs hello.sh on three nodes and shows what became of it. `make demo` runs this in a local cluster.
set -eu

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cp "$(dirname "$0")/hello.sh" "$work"
cd "$work"

show() {
	printf '\n$ %s\n' "$*"
	"$@"
}

show sinfo
show cat hello.sh
show sbatch --wait --output=hello.out hello.sh
show cat hello.out
show sacct --name=hello
