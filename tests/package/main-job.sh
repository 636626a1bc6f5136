#!/bin/sh
# The main job, with whichever jobmon is on PATH. Prints its row: name, state, user, max_rss_bytes.
set -eu
sh -ec '
    jobmon start --strict --name packaged --interval 100ms
    workload hold 40M burn 100ms touch held wait-for go &
    until [ -e held ]; do sleep 0.1; done
    jobmon stop --strict --exit-status 0
    touch go
    wait
' >&2
jobmon load >&2
jobmon report >&2
jobmon report --format csv --columns name,state,user,max_rss_bytes | tr -d '\r' | sed 1d
