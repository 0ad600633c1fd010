"""GitHub Classroom's clones: one repository for each student or team, named `<assignment>-<account>`.

A commit's date is the student's to choose, so a clone has no time of hand-in.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable

from autograder.intake.files.tree import Listing

_CLONED_BY_GH = "-submissions"  # `gh classroom clone` names its folder after the assignment, with this ending


def accounts(listing: Listing, titles: list[str], is_known: Callable[[str], bool]) -> dict[str, str]:
    """The account or team in the name of each folder that is a repository. `titles` are the assignment's names."""
    folders = [name for name, inside in listing.children.items() if inside and name[0] != "." and not is_known(name)]
    clones = [name for name in folders if f"{name}/.git" in listing.folders]
    prefixes = [f"{slug}-" for title in titles for slug in (re.sub(r"[^\w.]+", "-", title).strip("-"), title)]
    if listing.title.endswith(_CLONED_BY_GH):
        prefixes.append(listing.title.removesuffix(_CLONED_BY_GH) + "-")
    shared = os.path.commonprefix(clones).rpartition("-")[0] if clones[1:] else ""
    found = {}
    for name in folders:
        endings = [name[len(prefix) :] for prefix in prefixes if name.casefold().startswith(prefix.casefold())]
        endings.sort(key=len)
        if name in clones:  # the assignment may have another name on GitHub
            known = [name[at + 1 :] for at, letter in enumerate(name) if letter == "-" and is_known(name[at + 1 :])]
            endings = endings or ([name[len(shared) + 1 :]] if shared else known)
        if account := next(filter(is_known, endings), endings[0] if endings else ""):
            found[name] = account
    return found
