#!/bin/sh
# gate.sh PROGRAM [ARG...]: record a run, and fail if it breaks budget.toml, on its own or
# against baseline.json. It leaves gate.md, gate.xml (JUnit) and gate.html for the CI system.
# The first run saves the baseline. Commit that file, and delete it to accept a change.
set -eu

evtool record -o gate.eventlog -- "$@"
[ -f baseline.json ] || evtool check gate.eventlog --budget budget.toml --save-baseline baseline.json
evtool report gate.eventlog --baseline baseline.json -o gate.html

compare() { evtool diff baseline.json gate.eventlog --budget budget.toml "$@"; }
# The last comparison gives the exit status, so these two need not.
compare --format markdown -o gate.md 2>/dev/null || true
compare --format junit -o gate.xml 2>/dev/null || true
compare
