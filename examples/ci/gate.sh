#!/bin/sh
# gate.sh PROGRAM [ARG...]: record a few runs, and fail if their median breaks budget.toml, on its
# own or against baseline.json. It leaves gate.md, gate.xml (JUnit) and gate.html for the CI system.
# The first call saves the baseline. Commit that file, and delete it to accept a change.
set -eu

rm -f gate-runs/*.eventlog
mkdir -p gate-runs
for run in $(seq "${RUNS:-5}"); do
  evtool record -o "gate-runs/$run.eventlog" -- "$@"
done
[ -f baseline.json ] || evtool check gate-runs --budget budget.toml --save-baseline baseline.json
evtool report gate-runs/1.eventlog --baseline baseline.json -o gate.html

compare() { evtool diff baseline.json gate-runs --budget budget.toml "$@"; }
# The last comparison gives the exit status, so these two need not.
compare --format markdown -o gate.md 2>/dev/null || true
compare --format junit -o gate.xml 2>/dev/null || true
compare
