"""The comments that mark solutions and ignored lines, and what students get in their place."""

from __future__ import annotations

import re

from autograder.errors import AutograderError

_DROPPED = ("# SOLUTION NO PROMPT", "# BEGIN PROMPT", "# END PROMPT", "# SEED")
_REGION = re.compile(r"(\s*)# BEGIN SOLUTION( NO PROMPT)?")
_SOLVED_LINE = re.compile(r"(\s*)((?:[\w.]++(?:\[.*\])?(?:,\s*)?)+\s*=)?.*# ?SOLUTION")


def without_solutions(source: str, place: str) -> str:
    """A code cell as students get it."""
    kept, is_open = [], False
    for line in source.split("\n"):
        if line.rstrip().endswith("# END SOLUTION"):
            if not is_open:
                raise AutograderError(f"{place}: `# END SOLUTION` has no `# BEGIN SOLUTION`. Add that.")
            is_open = False
        elif is_open or line.rstrip().endswith(_DROPPED):
            continue
        elif region := _REGION.match(line):
            is_open = True
            kept += [] if region[2] else [f"{region[1]}..."]
        elif solved := "SOLUTION" in line and _SOLVED_LINE.match(line):
            kept.append(f"{solved[1]}{solved[2]} ..." if solved[2] else f"{solved[1]}...")
        else:
            kept.append(line)
    if is_open:
        raise AutograderError(f"{place}: `# BEGIN SOLUTION` has no `# END SOLUTION`. Add that.")
    return "\n".join(kept)


def without_ignored_lines(source: str) -> str:
    kept, is_open = [], False
    for line in source.split("\n"):
        is_open |= bool(re.match(r"(?i)\s*#\s*BEGIN\s*IGNORE", line))
        if not is_open and not line.rstrip().endswith("# IGNORE"):
            kept.append(line)
        is_open &= not line.rstrip().endswith("# END IGNORE")
    return "\n".join(kept)


def with_students_seed(source: str, variable: str, value: int | None) -> str:
    return re.sub(rf"(?m)^([ \t]*{re.escape(variable)})[ \t]*=(?!=).*", rf"\1 = {value}", source)
