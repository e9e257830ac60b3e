#!/usr/bin/env bash
# Builds a floe that runs on any x86-64 Linux with glibc 2.17 or later, packs it with its manual page,
# completions and schemas, and prints the archive's path.
# Needs an x86-64 Linux with Rust, python3 with venv, objdump, GNU tar, and access to PyPI and crates.io.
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

version=$("$binary" --version)
name=floe-${version##* }-$triple
staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT

# Laid out as a prefix, so that unpacking it into ~/.local installs it.
put() {
    install -D -m 644 /dev/stdin "$staging/$name/share/$1"
}
install -D -m 755 "$binary" "$staging/$name/bin/floe"
"$binary" man | put man/man1/floe.1
"$binary" completions bash | put bash-completion/completions/floe
"$binary" completions zsh | put zsh/site-functions/_floe
"$binary" completions fish | put fish/vendor_completions.d/floe.fish
for format in matrix agents; do
    "$binary" schema "$format" | put "floe/$format.schema.json"
done
put doc/floe/LICENSE <LICENSE

tar -C "$staging" --owner=0 --group=0 --numeric-owner --sort=name -czf "$target/$name.tar.gz" "$name"
echo "$target/$name.tar.gz"
