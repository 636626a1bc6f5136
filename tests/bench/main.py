"""The benchmark. tools/bench builds what it needs, and runs it."""

import os
import sys
import tempfile
from collections.abc import Callable

import history
import imports
import monitors
from measure import header

PARTS: dict[str, Callable[[], None]] = {
    "cpu": monitors.cpu,
    "processes": monitors.many_processes,
    "own-cgroup": monitors.own_cgroup,
    "old-age": monitors.old_age,
    "idle": monitors.idle,
    "start": monitors.start_and_stop,
    "crowd": monitors.crowd,
    "million": history.million,
    "nextflow": imports.nextflow,
    "folders": history.folders,
    "finished": history.finished_folders,
    "files": monitors.file_operations,
}
# It needs 8 GB of disk and up to a quarter of an hour, so it runs only by name.
LONG_PARTS: dict[str, Callable[[], None]] = {"ten-million": history.ten_million}


def main(names: list[str]) -> int:
    parts = PARTS | LONG_PARTS
    if not set(names) <= parts.keys():
        print(f"usage: tools/bench [{'|'.join(parts)}]...\n       tools/bench accuracy")
        return 0 if names == ["--help"] else 2
    header()
    for name in names or PARTS:
        # Under the build folder, since /tmp may be in memory.
        with tempfile.TemporaryDirectory(dir=os.environ["JOBMON_BUILD"]) as scratch:
            os.chdir(scratch)
            os.environ.update(
                XDG_CONFIG_HOME=scratch, XDG_STATE_HOME=scratch, LC_ALL="C.UTF-8", TZ="UTC"
            )
            parts[name]()
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
