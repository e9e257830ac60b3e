#!/usr/bin/env bash
# Builds a floe that runs on any x86-64 Linux with glibc 2.17 or later, and prints its path.
# Needs Rust, python3 with venv, objdump, and access to PyPI and crates.io.
set -euo pipefail
cd "$(dirname "$(realpath -- "$0")")/.."

glibc=2.17
triple=x86_64-unknown-linux-gnu
target=$(realpath -m -- "${CARGO_TARGET_DIR:-target}")
venv=$target/zig-venv

if [[ ! -x $venv/bin/cargo-zigbuild ]]; then
    python3 -m venv "$venv" >&2
    "$venv/bin/pip" install --quiet ziglang cargo-zigbuild >&2
fi
PATH=$venv/bin:$PATH cargo zigbuild --release --locked --target-dir "$target" --target "$triple.$glibc" >&2

binary=$target/$triple/release/floe
newest=$(objdump -T "$binary" | sed -n 's/.*GLIBC_\([0-9][0-9.]*\).*/\1/p' | sort -V | tail -n 1)
if [[ -z $newest ]]; then
    echo "release: objdump shows no glibc symbol in $binary" >&2
    exit 1
elif [[ $(printf '%s\n' "$glibc" "$newest" | sort -V | tail -n 1) != "$glibc" ]]; then
    echo "release: $binary needs glibc $newest, which is newer than $glibc:" >&2
    objdump -T "$binary" | grep -F "GLIBC_$newest" >&2
    exit 1
fi
echo "$binary"
