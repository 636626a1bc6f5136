"""Loads Cylc once, and forks it for each command: in the guest, loading takes up to a minute.

It goes into the background once Cylc is loaded. A client writes its pid to the FIFO FOLDER/calls,
and reads the exit status from FOLDER/PID. Its arguments, environment, folder and streams are taken
from /proc.
"""

import dataclasses
import gc
import importlib
import os
import signal
import sys
import traceback


def load_cylc():
    gc.disable()
    # Python 3.11 refuses Cylc 8.0's scheduler as a dataclass, which it has no need to be.
    dataclass = dataclasses.dataclass

    def unless_scheduler(*classes, **options):
        if classes and classes[0].__name__ == "Scheduler":
            return classes[0]
        return dataclass(*classes, **options)

    vars(dataclasses)["dataclass"] = unless_scheduler
    for command in "cylc", "message", "jobs_submit", "play":
        importlib.import_module("cylc.flow.scripts." + command)
    # The emulated scheduler may take more than the usual 5 s to accept a message.
    sys.modules["cylc.flow.network.client"].WorkflowRuntimeClient.DEFAULT_TIMEOUT = 300


def words_of(path):
    with open(path) as file:
        return file.read().split("\0")[:-1]


def take_place_of(client):
    os.chdir(f"/proc/{client}/cwd")
    os.environ.clear()
    os.environ.update(word.split("=", 1) for word in words_of(f"/proc/{client}/environ"))
    sys.argv = words_of(f"/proc/{client}/cmdline")[1:]
    for fd in 0, 1, 2:
        mode = os.O_WRONLY | os.O_APPEND if fd else os.O_RDONLY | os.O_NONBLOCK
        os.dup2(os.open(f"/proc/{client}/fd/{fd}", mode), fd)
    os.set_blocking(0, True)
    with open(f"/proc/{client}/stat") as stat:
        parent = int(stat.read().rpartition(")")[2].split()[1])
    os.getppid = lambda: parent


def run(client):
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        take_place_of(client)
        sys.modules["cylc.flow.scripts.cylc"].main()
    except SystemExit as end:
        return int(bool(end.code))
    except Exception:
        traceback.print_exc()
        return 1
    return 0


def serve(folder):
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    calls = os.fdopen(os.open(f"{folder}/calls", os.O_RDWR))
    for line in calls:
        if os.fork() == 0:
            status = run(int(line))
            sys.stdout.flush()
            os.write(os.open(f"{folder}/{int(line)}", os.O_RDWR), b"%d\n" % status)
            os._exit(0)


load_cylc()
if os.fork() == 0:
    serve(sys.argv[1])
os._exit(0)
