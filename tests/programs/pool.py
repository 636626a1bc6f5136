"""pool.py MIB...: a multiprocessing pool, each of whose workers holds that much.

The last one takes another GiB once the file `grow` exists. All of it ends at the file `end`.
"""

import multiprocessing
import os
import sys
import time


def hold(mib: int, may_grow: bool) -> None:
    if may_grow:
        # The caller may have shielded the whole job from the OOM killer.
        with open("/proc/self/oom_score_adj", "w") as score:
            score.write("0")
    held = [b"x" * (mib * 2**20)]
    print("holding", mib, flush=True)
    while not os.path.exists("end"):
        if may_grow and len(held) <= 1024 and os.path.exists("grow"):
            held.append(b"x" * 2**20)
        else:
            time.sleep(0.1)


def main() -> None:
    sizes = [int(word) for word in sys.argv[1:]]
    tasks = [(mib, place == len(sizes)) for place, mib in enumerate(sizes, 1)]
    with multiprocessing.Pool(len(tasks)) as pool:
        # A pool waits for ever for the task of a worker that it has lost.
        pool.starmap_async(hold, tasks, chunksize=1)
        while not os.path.exists("end"):
            time.sleep(0.1)


if __name__ == "__main__":
    main()
