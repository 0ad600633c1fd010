"""What can be told about a student's source without parsing it. It may be broken or hostile; each scan is linear."""

from __future__ import annotations

import io
import keyword
import re
from collections.abc import Iterable, Mapping

# How a path begins that can only be on a student's own machine or drive.
_OWN_ROOTS = "content|home|Users|kaggle|mnt|media|Volumes"
OWN_MACHINE = rf"/(?:{_OWN_ROOTS})/|~/|[A-Za-z]:[\\/]"
# What code puts such a path together from.
NAMES_OWN_MACHINE = re.compile(rf"""["'](?:/?(?:{_OWN_ROOTS})\b|~|[A-Za-z]:)|\.home\(|HOME""")
ASKS_FOR_A_GPU = re.compile(
    r"""\bcuda\b(?!\.manual_seed)|backends\.mps|["'](?:mps|gpu|GPU)["']|is_gpu_available|gpu_device_name"""
    r"|\.accelerator\."
)

_WORD = re.compile(r"\w+")
_DEFINITION = re.compile(r"^(?:async +)?(?:def|class) +(\w+)", re.MULTILINE)
_ASSIGNMENT = re.compile(r"^[(\[]?(\w++(?: *+, *+\*?\w++)*+)[)\]]? *+(?::[^=\n]++)?=(?!=)", re.MULTILINE)
_IMPORT = re.compile(r"^(?:from +[\w.]+ +)?import +(\([\w\s,]*+|[^\n#;]++)", re.MULTILINE)
_INDENTED_IMPORT = re.compile(r"^[ \t]*+(?:from +(\w[\w.]*+) +)?import +(\([\w\s,]*+|[\w., *]++)", re.MULTILINE)
_IMPORTED_MODULES = re.compile(r"^[ \t]*+(?:(?:from|%?run) +(?:-\w +)?(\w+)|import ([^\n#]++))", re.MULTILINE)
_NOT_IMPLEMENTED = re.compile(r"(?:def [^\n]{0,200}?: *)?raise NotImplementedError")
_RESULT = re.compile(r"\b(?:return|yield)\b")
_MAX_NAMES_IN_A_STATEMENT = 20
_MAX_STEPS = 12  # from one name to another that is built on it
_PARAMETERS = re.compile(r"(?s)\bdef +\w+\((.{0,500}?)\) *(?:->|:)|\bfor ([\w, ()]{1,100}?) in ")
_MAY_LOAD = re.compile(r"import|%run|%load_ext|sys\.path")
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
    return definitions(source) | assignments(source)


def assignments(source: str) -> set[str]:
    """The names assigned at the top level."""
    return {name for name in _WORD.findall(" ".join(_ASSIGNMENT.findall(source))) if not keyword.iskeyword(name)}


def definition_texts(sources: Iterable[str]) -> dict[str, str]:
    """The top-level statement that binds each name. Of several, it is the last that is no stub.

    A later assignment does not displace a function: it decorates that, or is a scratch statement.
    """
    found: dict[str, str] = {}
    ranks: dict[str, int] = {}
    for statement in (statement for source in sources for statement in statements(source)):
        defined = definitions(statement)
        rank = 0 if is_stub(statement) else 2 if defined else 1
        for name in defined or sorted(assignments(statement))[:_MAX_NAMES_IN_A_STATEMENT]:
            if rank >= ranks.get(name, 0):
                found[name], ranks[name] = statement, rank
    return found


def reached_from(names: Iterable[str], texts: Mapping[str, str]) -> set[str]:
    """These names, and the words in their `definition_texts`, directly or through others."""
    reached = set(names)
    pending = list(reached)
    while pending:
        more = words(texts.get(pending.pop(), "")) - reached
        reached |= more
        pending += more
    return reached


def built_on(pattern: re.Pattern[str], sources: Iterable[str]) -> frozenset[str]:
    """The global names whose statements match the pattern, and those whose statements use such a name."""
    if not any(map(pattern.search, sources := list(sources))):
        return frozenset()
    matching, steps = set[str](), []
    for statement in (statement for source in sources for statement in statements(source)):
        flat = "\n".join(line.partition("#")[0].strip() for line in lines(statement))
        defined = definitions(statement)
        local = assignments(flat) | words(" ".join(map("".join, _PARAMETERS.findall(flat)))) if defined else set()
        steps.append((binds := defined or bindings(flat), words(flat), local))
        matching |= binds if pattern.search(flat) else set()
    found = set(matching)
    for _ in range(_MAX_STEPS):
        for binds, used, local in steps:
            if not matching.isdisjoint(used) or not found.isdisjoint(used - local):  # as in `def f(device=device)`
                found |= binds
    return frozenset(found)


def is_stub(source: str) -> bool:
    """Whether it leaves work to be done: it, or a function or method in it, always raises NotImplementedError."""
    if "NotImplementedError" not in source:
        return False
    blocks: list[tuple[int, str]] = []  # the indentation and first word of each open block
    has_returned = False
    for line in lines(_TOKEN.sub(lambda token: "" if token[0][0] in "#'\"" else token[0], source)):
        code = line.lstrip()
        indent, word = len(line) - len(code), code.removeprefix("async ").partition(" ")[0]
        if code[0] not in ")]}":  # else it ends a long header
            while blocks and blocks[-1][0] >= indent:
                blocks.pop()
            blocks.append((indent, word))
        has_returned = word != "def" and (has_returned or bool(_RESULT.search(code)))
        raises = _NOT_IMPLEMENTED.match(code) and not has_returned
        if raises and [kind for _, kind in blocks if kind not in ("class", "raise")] in ([], ["def"]):
            return True
    return False


def python_text(content: bytes) -> str:
    """The text of an author's .py file."""
    return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "replace").read()


def imports(source: str) -> set[str]:
    """The names that top-level imports bind, `*` included."""
    clauses = ",".join(_IMPORT.findall(source)).replace("(", " ").split(",")
    return {parts[-1].partition(".")[0] for parts in map(str.split, clauses) if parts}


def imported_modules(source: str) -> set[str]:
    """The top-level packages and modules that it imports or runs, anywhere."""
    clauses = ",".join(map("".join, _IMPORTED_MODULES.findall(source))).split(",")
    return {parts[0].partition(".")[0] for parts in map(str.split, clauses) if parts}


def imported_names(source: str) -> set[str]:
    """The dotted names that it imports, anywhere. `from a import b` gives `a.b`."""
    return {
        f"{package}.{clause.split()[0]}".strip(".*")
        for package, clauses in _INDENTED_IMPORT.findall(source)
        for clause in clauses.lstrip("(").split(",")
        if clause.strip()
    }


def words_near_imports(source: str) -> frozenset[str]:
    """Every word on a line that may load a module, even through `importlib` or a magic. It errs towards too many."""
    return words("\n".join(line for line in source.split("\n") if _MAY_LOAD.search(line)))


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
