"""How long Ctrl-C can take to end a call. The aim is under half a second. Not for Windows.

While a call runs, a signal arrives every few milliseconds. The longest time between two runs of its
handler is the longest that a Ctrl-C could have waited. A call that outlasts --seconds then gets a
real SIGINT, and the time until it has returned is shown too. The shapes are always generated.
"""

import signal
import threading
import time
import warnings
from collections.abc import Callable
from itertools import pairwise

import common
from long_calls import LARGE_PIECES, MANY_SHAPES, Call


def measure(call: Call, seconds: float, clock: Callable[[], float]) -> common.Row:
    ticks = [clock()]
    pressed: list[float] = []

    def press() -> None:
        pressed.append(clock())
        signal.raise_signal(signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGALRM, lambda *_: ticks.append(clock()))
    signal.setitimer(signal.ITIMER_REAL, 0.005, 0.005)
    timer = threading.Timer(seconds, press)
    try:
        timer.start()
        call()
    except KeyboardInterrupt:
        pass
    finally:
        timer.cancel()
        signal.setitimer(signal.ITIMER_REAL, 0)
    ticks.append(clock())

    wait = max(after - before for before, after in pairwise(ticks))
    stop = ticks[-1] - pressed[0] if pressed else 0.0
    return {
        "ran, s": ticks[-1] - ticks[0],
        "longest wait, s": wait,
        "Ctrl-C to return, s": stop if pressed else "finished",
        "under 0.5 s": "yes" if max(wait, stop) < 0.5 else "NO",
    }


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--seconds", type=float, default=1.0, help="when to interrupt (1)")
    parser.add_argument("--only", default="", help="the calls whose name holds this text")
    parser.add_argument(
        "--cpu-time", action="store_true", help="for a busy machine, with OMP_NUM_THREADS=1"
    )
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    warnings.simplefilter("ignore")

    # A large piece may come late in its call, so those calls run for longer.
    groups = {"Many shapes": (MANY_SHAPES, 1), "Large pieces": (LARGE_PIECES, 6)}
    tables = {
        title: [
            {"call": name, **measure(set_up(), factor * arguments.seconds, clock)}
            for name, set_up in calls.items()
            if arguments.only in name
        ]
        for title, (calls, factor) in groups.items()
    }
    common.report("interrupt", tables, arguments.output)


if __name__ == "__main__":
    main()
