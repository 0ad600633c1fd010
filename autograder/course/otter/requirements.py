"""The packages that a master or an autograder zip has Otter install."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from autograder.course.kind import PackageList
from autograder.course.otter.archive import read_members
from autograder.course.otter.config import read_yaml
from autograder.course.otter.master import OtterMaster
from autograder.errors import AutograderError
from autograder.files import decode_text

_REQUIREMENTS, _ENVIRONMENT = "requirements.txt", "environment.yml"


def package_lists(path: Path) -> list[PackageList]:
    """Of the master or the zip at this path."""
    if path.suffix.lower() == ".zip":
        members = read_members(path)
        readers = {_REQUIREMENTS: PackageList.from_text, _ENVIRONMENT: _from_environment}
        return [read(f"{path}, {name}", members[name]) for name, read in readers.items() if name in members]
    config, lists = OtterMaster(path).config, []
    if isinstance(config.requirements, list):
        lists.append(PackageList(str(path), list(map(str, config.requirements))))
    elif isinstance(config.requirements, str):
        lists.append(PackageList.from_text(*_beside(path, config.requirements)))
    if config.environment or (path.parent / _ENVIRONMENT).is_file():
        lists.append(_from_environment(*_beside(path, str(config.environment or _ENVIRONMENT))))
    return lists


def _beside(master: Path, name: str) -> tuple[str, bytes]:
    if not (file := master.parent / name).is_file():
        raise AutograderError(f"{master} lists its packages in {name}, but there is no {file}. Put it back.")
    return str(file), file.read_bytes()


def _from_environment(place: str, data: bytes) -> PackageList:
    """conda's file, in which one entry may hold a list for pip."""
    entries: Any = read_yaml(decode_text(data) or "", place).get("dependencies") or []
    for_pip = [str(line) for entry in entries if isinstance(entry, dict) for line in entry.get("pip") or ()]
    return PackageList(place, for_pip, [entry for entry in entries if isinstance(entry, str)])
