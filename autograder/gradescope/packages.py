"""The packages that a bundle installs: our own wheel, and what it and the assignment need."""

from __future__ import annotations

import base64
import hashlib
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import NormalizedName, canonicalize_name

from autograder.course.kind import PackageList
from autograder.course.model import Assignment, Files
from autograder.course.notebooks import read_notebook
from autograder.files import zip_bytes
from autograder.pysource.lexical import imported_modules, python_text

OUR_NAME = "sealed-autograder"
_USUAL = ("matplotlib", "numpy", "pandas", "scipy", "sklearn")  # students use these though the reference does not
_STOOD_IN_FOR = (OUR_NAME, "otter-grader")  # the wheel answers for both
_CONDAS_OWN = ("python", "pip", "nb-conda-kernels")
_INDEX_OPTION = re.compile(r"(-i|-f|--index-url|--extra-index-url|--find-links)\b")
_ON_GRADESCOPE = {"sys_platform": "linux", "platform_system": "Linux", "extra": "instructor"}


@dataclass
class Requirements:
    ours: list[str] = field(default_factory=list)
    course: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on what had to be left out

    def text(self) -> bytes:
        return "\n".join(["# The course's", *self.course, "# The grader's", *self.ours, ""]).encode()


def our_wheel() -> tuple[str, bytes]:
    """Its file name and content. It is made of the code that is running, which is there with or without a checkout."""
    installed, package = metadata.distribution(OUR_NAME), Path(__file__).parents[1]
    stem = f"{OUR_NAME.replace('-', '_')}-{installed.version}"
    paths = (path for path in package.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    files = {path.relative_to(package.parent).as_posix(): path.read_bytes() for path in paths}
    for name in ("METADATA", "entry_points.txt"):
        files[f"{stem}.dist-info/{name}"] = (installed.read_text(name) or "").encode()
    files[f"{stem}.dist-info/WHEEL"] = b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    record = f"{stem}.dist-info/RECORD"
    rows = [f"{name},sha256={_digest(data)},{len(data)}" for name, data in sorted(files.items())]
    files[record] = "\n".join([*rows, f"{record},,", ""]).encode()
    return f"{stem}-py3-none-any.whl", zip_bytes(files)


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()


def requirements_for(assignment: Assignment, lists: Sequence[PackageList]) -> Requirements:
    """What these lists name, and what the assignment imports, at the versions installed here."""
    found, named = Requirements(), set(_STOOD_IN_FOR)
    for each in lists:
        named |= _read_listed(each, found)
    found.course = list(dict.fromkeys(found.course))
    providers = metadata.packages_distributions()
    imported = {canonicalize_name(name) for module in _imports(assignment) for name in providers.get(module, ())}
    imported |= {name for each in lists for name in _same_as_condas(each, found)}
    for name in sorted(imported - named):
        if _is_published(installed := metadata.distribution(name)):
            found.course.append(f"{name}=={installed.version.partition('+')[0]}")  # "+cpu" is in no usual index
        else:  # an index may have a stranger's package of that name
            found.notes.append(f"{name} did not come from a package index. List its URL in requirements.txt.")
    for needed in map(Requirement, _our_requirements()):
        if not needed.marker or needed.marker.evaluate(_ON_GRADESCOPE):
            found.ours.append(f"{needed.name}{needed.specifier}")
    return found


def _our_requirements() -> list[str]:
    """A checkout's own list comes first, since what pip recorded of it is out of date after a pull."""
    file = Path(__file__).parents[2] / "pyproject.toml"
    project = tomllib.loads(file.read_text("utf-8")).get("project", {}) if file.is_file() else {}
    if project.get("name") == OUR_NAME:
        return [*project["dependencies"], *project["optional-dependencies"]["instructor"]]
    return metadata.requires(OUR_NAME) or []


def _read_listed(listed: PackageList, found: Requirements) -> set[str]:
    """Add the lines of a requirements file that mean the same on another machine. Returns the packages' names."""
    names: set[str] = set()
    for text in listed.for_pip:
        line = re.sub(r"(^|\s)#.*|\s--hash\S*", "", text).strip()
        try:
            requirement = Requirement(line)
        except InvalidRequirement:
            if _INDEX_OPTION.match(line) or line.startswith(("git+", "https://")):
                found.course.append(line)
            elif line:
                found.notes.append(f"{listed.place}: `{line}` was left out. Name a package or a URL there.")
            continue
        if (name := canonicalize_name(requirement.name)) not in _STOOD_IN_FOR:
            found.course.append(line)
            if requirement.specifier or requirement.url:  # a bare name still gets the version installed here
                names.add(name)
    return names


def _same_as_condas(listed: PackageList, found: Requirements) -> Iterator[NormalizedName]:
    """Those of its conda packages that are installed here. In pip's index, any other name may be a stranger's."""
    for entry in listed.for_conda:
        name = canonicalize_name(re.split(r"[\s=<>!~\[]", entry.rpartition("::")[2].strip())[0])
        if name in _CONDAS_OWN:
            continue
        if name and any(metadata.distributions(name=name)):
            yield name
        else:
            found.notes.append(f"{listed.place}: conda's `{entry}` was left out. List it for pip in requirements.txt.")


def _is_published(package: metadata.Distribution) -> bool:
    return package.read_text("direct_url.json") is None or "conda" in (package.read_text("INSTALLER") or "")


def _imports(assignment: Assignment) -> set[str]:
    """The top-level modules that its cells, files and tests import, other than its own."""
    groups = (assignment.files, assignment.reference, assignment.hidden_tests, assignment.visible_tests)
    code = [cell.full_source for each in assignment.templates for cell in each.cells if cell.kind == "code"]
    code += [source for files in groups for source in _code_in(files)]
    code += [re.sub(r"(?m)^\s*(>>>|\.\.\.) ", "", case.code) for case in assignment.cases]
    modules = {module for source in code for module in imported_modules(source)}
    modules |= {*_USUAL, *(module.partition(".")[0] for module in assignment.settings.preload)}
    return modules - {path.partition("/")[0][:-3] for files in groups for path in files if path.endswith(".py")}


def _code_in(files: Files) -> Iterator[str]:
    for name, data in files.items():
        if name.endswith(".py"):
            yield python_text(data)
        elif name.endswith(".ipynb"):
            yield from (cell.source for cell in read_notebook(data, name) if cell.kind == "code")
