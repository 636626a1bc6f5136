"""Runs a command on a new pseudo-terminal, types at it, and prints all that it showed.

Usage: on_terminal.py STEP... -- COMMAND...
A step is send:TEXT (with escapes such as \\n and \\x03), expect:TEXT, signal:NUMBER or hang-up.
"""

import os
import pty
import select
import signal
import sys

TIMEOUT_SECONDS = 60


def read_more(terminal: int) -> bytes:
    """Return what comes next, or nothing once the terminal is closed."""
    if not select.select([terminal], [], [], TIMEOUT_SECONDS)[0]:
        sys.exit("timed out")
    try:
        data = os.read(terminal, 4096)
    except OSError:
        return b""
    os.write(sys.stdout.fileno(), data.replace(b"\r", b""))
    return data


def main() -> None:
    split = sys.argv.index("--")
    steps, command = sys.argv[1:split], sys.argv[split + 1 :]
    pid, terminal = pty.fork()
    if pid == 0:
        for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
            signal.signal(number, signal.SIG_DFL)
        os.execvp(command[0], command)

    unread = b""
    for step in steps:
        action, _, argument = step.partition(":")
        text = argument.encode().decode("unicode_escape").encode("latin-1")
        if action == "send":
            os.write(terminal, text)
        elif action == "expect":
            while text not in unread:
                more = read_more(terminal)
                if not more:
                    sys.exit(f"ended before {argument!r}")
                unread += more
            unread = unread.partition(text)[2]
        elif action == "signal":
            os.kill(pid, int(argument))
        else:
            os.close(terminal)
    while "hang-up" not in steps and read_more(terminal):
        pass
    print("ended with", os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


if __name__ == "__main__":
    main()
