"""Where a copy differs from the code that students are given today, as a release that was not recorded would.

Nothing here changes what is graded. The grader tries today's code, and holds the student if that earns more.
"""

from __future__ import annotations

from collections.abc import Iterable
from difflib import SequenceMatcher, get_close_matches

from autograder.course.notebooks import RawCell
from autograder.intake.model import Doubt
from autograder.intake.repair.corrections import MAX_LINES, line_key
from autograder.intake.repair.index import Slot, units
from autograder.intake.repair.restoring import has_checksum_of
from autograder.pysource import lexical

_MAX_LINE_LENGTH = 500


def about_given_cell(notebook: str, slot: Slot, source: str) -> Doubt | None:
    """For an edited, unlocked cell. None if the student has only added names of their own, which stay in any case."""
    ours = slot.bindings | slot.imports

    def is_new(statement: str) -> bool:
        names = lexical.bindings(statement) | lexical.imports(statement)
        return bool(names) and not names & ours

    statements = units(source, True)
    theirs, given = _code("".join(each for each in statements if not is_new(each))), _code(slot.cell.source)
    differences = [f"has {_quoted(line)}" for key, line in theirs.items() if key not in given]
    differences += [f"lacks {_quoted(line)}" for key, line in given.items() if key not in theirs]
    restored = f"{slot.cell.source}\n{''.join(filter(is_new, statements))}"
    return Doubt(notebook, source, restored, f"{slot.label} {differences[0]}") if differences else None


def has_unknown_stub(raw: RawCell, known: Iterable[str]) -> bool:
    """Whether nbgrader's checksum shows that the answer was written in a stub whose text is none of the `known`."""
    return "checksum" in raw.nbgrader and not any(has_checksum_of(raw, text) for text in known)


def about_answer(file: str, label: str, stub: str, solved: str, own: str) -> Doubt | None:
    """For an answer cell or a starter file. The lines that its stub shares with the solution are the given ones."""
    kept = _code(solved)
    given = [line for line in lexical.lines(lexical.without_comments(stub)) if line_key(line) in kept]
    lines = own.split("\n")
    if len(lines) > MAX_LINES:
        return None
    keys, given_keys = list(map(line_key, lines)), list(map(line_key, given))
    result, differences = [[line] for line in [*lines, ""]], []
    for kind, i, j, k, m in SequenceMatcher(None, given_keys, keys, autojunk=False).get_opcodes():
        free = {keys[at][:_MAX_LINE_LENGTH]: at for at in range(k, m)}
        for line in given[i:j] if kind != "equal" else ():
            if alike := get_close_matches(line_key(line), list(free), n=1):
                k = free.pop(alike[0])
                result[k][-1] = line
                differences.append(f"has {_quoted(lines[k])}")
                k += 1
            else:
                result[k].insert(-1, line)
                differences.append(f"lacks {_quoted(line)}")
    restored = "\n".join(line for group in result for line in group)
    return Doubt(file, own, restored, f"{label} {differences[0]}") if differences else None


def _code(text: str) -> dict[str, str]:
    return {line_key(line): line for line in lexical.lines(lexical.without_comments(text))}


def _quoted(line: str) -> str:
    return f"`{line.partition(' #')[0].strip()}`"
