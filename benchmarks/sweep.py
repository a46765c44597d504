"""Each command with each main option, at a usual size and ten times that, to find cliffs.

It lists the runs that take over five times their plain run, or grow more than 14 times. The
commands run in this process, since starting one would hide much of either.
"""

import contextlib
import io
import os
import signal
import sys
import tempfile
import time

from benchmarks.harness import header, row
from benchmarks.sweep_cases import SUITES
from rocfold import kernels
from rocfold.cli.main import main as run_command

MOST_OVER_PLAIN = 5
MOST_GROWTH = 14
# A run that is quicker than this is timed again, as it may have had libraries to load.
TIMED_AGAIN_UNDER = 3
# A run is given up after this many seconds.
PATIENCE = 180
# The first is success, and the second a limit that cannot be met.
ANSWERED = (0, 1)


class GivenUp(BaseException):
    pass


def give_up(*_):
    raise GivenUp


def run_once(line):
    """Return the seconds that a command line takes, and whether it compiled anything."""
    compiled = []
    messages = io.StringIO()
    kernels.compile_listeners.append(lambda: compiled.append(True))
    signal.alarm(PATIENCE)
    start = time.perf_counter()
    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(messages):
            status = run_command(line.split())
        assert status in ANSWERED, f"{line}\n{messages.getvalue()}"
    except GivenUp:
        return PATIENCE, False
    finally:
        signal.alarm(0)
        kernels.compile_listeners.pop()
    return time.perf_counter() - start, bool(compiled)


def seconds_of(line):
    seconds, has_compiled = run_once(line)
    if has_compiled or seconds < TIMED_AGAIN_UNDER:
        seconds = min(seconds, run_once(line)[0])
    print(f"{seconds:7.2f} s  {line}", file=sys.stderr, flush=True)
    return seconds


def times_at(suite, size):
    """Return the seconds of each plain command with each option, and with none."""
    times = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        suite.write(size)
        for plain, options in suite.commands.items():
            if plain.startswith("recommend"):
                # The commands after it use this policy.
                run_once(f"{plain} --save policy.json")
            for option in ["", *options]:
                times[plain, option] = seconds_of(f"{plain} {option}")
    return times


def main():
    os.environ["ROCFOLD_PROGRESS"] = "0"
    signal.signal(signal.SIGALRM, give_up)
    header("file", "run", "seconds: usual size, ten times", "÷ plain", "growth")
    count = 0
    for suite in SUITES:
        usual = times_at(suite, suite.usual_size)
        large = times_at(suite, 10 * suite.usual_size)
        count += len(usual)
        for (plain, option), seconds in usual.items():
            at_large = large[plain, option]
            over_plain = max(seconds / usual[plain, ""], at_large / large[plain, ""])
            growth = at_large / seconds
            if over_plain > MOST_OVER_PLAIN or growth > MOST_GROWTH:
                run = f"{plain.split()[0]} {option}".strip()
                times = f"{seconds:.2f}, {'over ' * (at_large == PATIENCE)}{at_large:.2f}"
                row(suite.name, f"`{run}`", times, f"{over_plain:.1f}", f"{growth:.1f}")
    print(f"\nOf {count} runs, the others are within both bounds.")
