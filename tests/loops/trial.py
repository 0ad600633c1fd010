"""Runs programs under the search for an endless loop. It needs a process without threads, so it is run as a script."""

import io
import json
import resource
import sys
import warnings

import programs

from autograder.candidate.loops.watch import LoopWatch
from autograder.pysource.statements import remember

# The watch looks no further up the stack than the function that runs a job.
JOB = {"__name__": "autograder.examiner.run"}
exec("def _run(code, names): exec(code, names)", JOB)


class StillRunning(BaseException):
    pass


def run(source, at_line, action):
    """How it ended, and its variables. `action(frame)` is called once it has run so many lines."""
    lines, filename, names = 0, remember(source), {"__name__": "__main__"}

    def count(frame, event, argument):
        nonlocal lines
        if frame.f_code.co_filename != filename:
            return None
        lines += event == "line"
        if lines < at_line:
            return count
        sys.settrace(None)
        caller = frame
        while caller:
            caller.f_trace, caller = None, caller.f_back
        return action(frame)

    code, ending = compile(source, filename, "exec"), "ended"
    sys.settrace(count)
    try:
        JOB["_run"](code, names)
    except BaseException as error:
        ending = type(error).__name__
    sys.settrace(None)
    return ending, [names.get(name) for name in "ijnabsx"]


def give_up(frame):
    raise StillRunning


def look(frame):
    """A proof ends the program with KeyboardInterrupt."""
    watch = LoopWatch(lambda claim: claim.is_proved, lambda: True)
    watch._ticks = 60
    watch._look(frame)


class BriefWatch(LoopWatch):
    def on_tick(self, number, frame):
        super().on_tick(number, frame)
        if self._ticks > 4 and frame.f_code.co_filename.startswith("<cell") and not sys.gettrace():
            raise StillRunning


def is_proved(source):
    """With the real timer."""
    code, watch = compile(source, remember(source), "exec"), BriefWatch(lambda claim: claim.is_proved, lambda: True)
    watch._next_look = 1
    try:
        with watch.watching():
            JOB["_run"](code, {"__name__": "__main__"})
    except BaseException as error:
        return isinstance(error, KeyboardInterrupt)
    return False


def in_both_places(bodies):
    for name, body in bodies.items():
        yield f"{name}, in a module", body
        yield f"{name}, in a function", programs.as_function(body)


def missed():
    import numpy  # noqa: F401 - or the ticks would be spent on importing it

    return [name for name, source in in_both_places(programs.ENDLESS) if not is_proved(source)]


def proved_by_address():
    return [name for name, source in programs.BY_ADDRESS.items() if is_proved(source)]


def disturbed():
    return [
        f"{name}, at line {line}: {ending}"
        for name, source in in_both_places(programs.ENDING)
        for plain in [run(source, 1, lambda frame: None)[0]]
        for line in (14, 21)
        if (ending := run(source, line, look)[0]) != plain
    ]


def without_exit(bodies):
    """Those of the programs in which the watch finds a loop that only an error can end."""

    def look_for_one(frame):
        watch = LoopWatch(lambda claim: not claim.is_proved, lambda: True)
        watch._look(frame)
        raise StillRunning

    sources = {name: programs.as_function(body) for name, body in getattr(programs, bodies).items()}
    return [name for name, source in sources.items() if run(source, 16, look_for_one)[0] == "KeyboardInterrupt"]


def random_programs(first, last):
    found = {"ending": 0, "proved": 0, "unproved": 0, "disturbed": []}
    for _, source in in_both_places({seed: programs.random_program(seed) for seed in range(int(first), int(last))}):
        if (plain := run(source, 1500, give_up))[0] == "StillRunning":
            found["proved" if is_proved(source) else "unproved"] += 1
        else:
            found["ending"] += 1
            found["disturbed"] += [source for line in (5, 8, 13, 30) if repr(run(source, line, look)) != repr(plain)]
    return found


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
    warnings.simplefilter("ignore")
    sys.stdout = io.StringIO()
    json.dump(globals()[sys.argv[1]](*sys.argv[2:]), sys.__stdout__)
