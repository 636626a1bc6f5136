"""Plays the monitor's side of jobmon-gpu's channel, and prints what it saw.

Usage: channel.py PID PARENT_PID
"""

import fcntl
import socket
import struct
import subprocess
import sys
import termios
import time

ROUND, LAST, FOLLOW = range(3)
HEAD = struct.Struct("HBBBBHqqq")


def start():
    ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    theirs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 8192)
    ours.settimeout(60)
    fd = theirs.fileno()
    command = ["jobmon-gpu", f"--channel={fd}", f"--pid={sys.argv[1]}", "--interval=10ms"]
    with theirs:
        return ours, subprocess.Popen([*command, "--sysroot=root"], pass_fds=[fd])


def readings(channel):
    while message := channel.recv(4096):
        _, _, _, index, _, answers, _, _, memory_bytes = HEAD.unpack_from(message)
        yield index, answers, memory_bytes


def queued(channel):
    return struct.unpack("i", fcntl.ioctl(channel, termios.FIONREAD, bytes(4)))[0]


channel, helper = start()
print("first:", next(readings(channel))[2])
channel.send(struct.pack("HHi", FOLLOW, 1, int(sys.argv[2])))
channel.send(struct.pack("HHi", ROUND, 2, 0))
print("after following:", next(r[2] for r in readings(channel) if r[:2] == (0, 2)))

before = -1
while not 0 < queued(channel) == before:
    before = queued(channel)
    time.sleep(0.1)
channel.send(struct.pack("HHi", LAST, 3, 0))
status = helper.wait(60)
last = [index for index, answers, _ in readings(channel) if answers == 3]
print(f"last round, behind a full queue: {last}, exit {status}")

channel, helper = start()
channel.close()
print("after closing: exit", helper.wait(60))
