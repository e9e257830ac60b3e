#!/bin/sh
# Starts `floe serve` in the background unless one answers. For cron, on any or all login nodes:
#
#   keep-alive.sh --agents FILE --matrices DIR
#
# The arguments go to `floe serve`. FLOE names the binary, and FLOE_STATE the state directory.
# It needs no lock, since floe refuses a second `serve`. It prints only when it fails.
set -eu

for argument; do
    case $argument in
    --take-over)
        echo "keep-alive: --take-over is for a person who knows that the owner is gone" >&2
        exit 2
        ;;
    --state | --state=*)
        echo "keep-alive: set FLOE_STATE in place of --state" >&2
        exit 2
        ;;
    esac
done

floe=${FLOE:-floe}
export FLOE_STATE="${FLOE_STATE:-${XDG_STATE_HOME:-$HOME/.local/state}/floe}"

# With no owner, `status` starts a short-lived daemon, which is not standing and yields to `serve`.
is_served() {
    "$floe" status --json 2>/dev/null | grep -q '"standing":true'
}

is_served && exit 0

(umask 077 && mkdir -p "$FLOE_STATE")
# One for each host, since appends from several hosts to one file are not safe on NFS or Lustre.
log=$FLOE_STATE/serve-$(uname -n).log
(umask 077 && : >>"$log")
start=$(wc -c <"$log")
setsid "$floe" serve "$@" </dev/null >>"$log" 2>&1 &
daemon=$!

# A refusal is no failure if another node was quicker.
for _ in $(seq 30); do
    sleep 1
    is_served && exit 0
    kill -0 "$daemon" 2>/dev/null || break
done
echo "keep-alive: floe serve does not answer. From $log:" >&2
tail -c "+$((start + 1))" "$log" | tail -n 20 >&2
exit 1
