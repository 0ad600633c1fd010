"""What can be told about a student's source without parsing it. It may be broken or hostile; each scan is linear."""

from __future__ import annotations

import keyword
import re

_WORD = re.compile(r"\w+")
_DEFINITION = re.compile(r"^(?:async +)?(?:def|class) +(\w+)", re.MULTILINE)
_ASSIGNMENT = re.compile(r"^[(\[]?(\w++(?: *+, *+\*?\w++)*+)[)\]]? *+(?::[^=\n]++)?=(?!=)", re.MULTILINE)
_IMPORT = re.compile(r"^(?:from +[\w.]+ +)?import +(\([\w\s,]*+|[^\n#;]++)", re.MULTILINE)
_IMPORTED_MODULES = re.compile(r"^[ \t]*+(?:(?:from|%run) +(?:-\w +)?(\w+)|import ([^\n#]++))", re.MULTILINE)
_FENCED = re.compile(r"^```[\w ]*\n(.*?)(?:^```|\Z)", re.MULTILINE | re.DOTALL)
_TOKEN = re.compile(
    r"""\"\"\"(?:[^"\\]++|\\.?|"(?!""))*+(?:\"\"\")? | '''(?:[^'\\]++|\\.?|'(?!''))*+(?:''')?
      | "(?:[^"\\\n]++|\\.?)*+"? | '(?:[^'\\\n]++|\\.?)*+'?
      | \#[^\n]*+ | \\\n | [(\[{] | [)\]}]
      | \n(?=[^\s\#])(?!(?:else|elif|except|finally)\b)""",
    re.VERBOSE | re.DOTALL,
)


def lines(source: str) -> list[str]:
    """Without the white space that editors and exports change."""
    return [line for line in map(str.rstrip, source.split("\n")) if line]


def normalized(source: str) -> str:
    return "\n".join(lines(source))


def without_comments(source: str) -> str:
    return "\n".join(line for line in lines(source) if not line.lstrip().startswith("#"))


def words(source: str) -> frozenset[str]:
    return frozenset(_WORD.findall(source))


def likeness(first: frozenset[str], second: frozenset[str]) -> float:
    """From 0 for no word in common to 1 for all."""
    return 2 * len(first & second) / (len(first) + len(second) or 1)


def definitions(source: str) -> set[str]:
    """The functions and classes defined at the top level."""
    return set(_DEFINITION.findall(source))


def bindings(source: str) -> set[str]:
    """The names defined or assigned at the top level."""
    assigned = _WORD.findall(" ".join(_ASSIGNMENT.findall(source)))
    return definitions(source).union(name for name in assigned if not keyword.iskeyword(name))


def imports(source: str) -> set[str]:
    """The names that top-level imports bind, `*` included."""
    clauses = ",".join(_IMPORT.findall(source)).replace("(", " ").split(",")
    return {parts[-1].partition(".")[0] for parts in map(str.split, clauses) if parts}


def imported_modules(source: str) -> set[str]:
    """The top-level packages and modules that it imports or runs, anywhere."""
    clauses = ",".join(map("".join, _IMPORTED_MODULES.findall(source))).split(",")
    return {parts[0].partition(".")[0] for parts in map(str.split, clauses) if parts}


def is_import(statement: str) -> bool:
    return without_comments(statement).startswith(("import ", "from "))


def is_prose(source: str) -> bool:
    """Whether it opens with two plain words, or neither calls nor assigns anything."""
    opening = source[:200].split()[:2]
    is_wordy = all(word.rstrip(",.").isalpha() and not keyword.iskeyword(word) for word in opening)
    return is_wordy or not any(mark in without_comments(source) for mark in "(=")


def unfenced(markdown: str) -> str:
    """The code in a Markdown cell: its fenced blocks, else all of it."""
    return "\n".join(_FENCED.findall(markdown)) or markdown


def statements(source: str) -> list[str]:
    """The top-level statements, each with the comments above it. Joined, they give `source` again."""
    cuts, depth, start = [0], 0, 0
    for token in _TOKEN.finditer(source):
        first = source[token.start()]
        if first in "([{":
            depth += 1
        elif first in ")]}":
            depth = max(depth - 1, 0)
        elif first == "\n" and depth == 0:
            cut = _above_comments(source, start, token.end())
            if cut > cuts[-1] and not source.startswith("@", start):
                cuts.append(cut)
            start = token.end()
    return [source[a:b] for a, b in zip(cuts, [*cuts[1:], len(source)], strict=True)]


def _above_comments(source: str, floor: int, line_start: int) -> int:
    while line_start > floor:
        above = source.rfind("\n", floor, line_start - 1) + 1 or floor
        line = source[above:line_start]
        if line.strip() and (not line.startswith("#") or '"""' in line or "'''" in line):
            break
        line_start = above
    return line_start
