"""Handing in from a terminal or a notebook. It needs only the light install."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import click

from autograder.course.model import Files
from autograder.course.release_record import enclosing_release
from autograder.errors import AutograderError
from autograder.files import zip_bytes
from autograder.student.choosing import ChosenFiles, choose_files, which_assignment
from autograder.student.client import CostNotAccepted, Server
from autograder.student.replies import HIDDEN_REMAIN, UNCHANGED, Offer, Preview, Receipt
from autograder.student.sign_in import fetched_folder, sign_in


@dataclass(repr=False)
class Submitted:
    receipt: Receipt
    preview: Preview | None  # None if the visible checks had not finished

    def _ipython_display_(self) -> None:
        """`submit` has printed it already."""


def submit(
    *files: str | Path,
    assignment: str = "",
    link: str = "",
    folder: str | Path = ".",
    wait: float = 120,
    quiet: bool = False,
    yes: bool = False,
) -> Submitted:
    """Hand in your work as it is saved on disk, print the receipt, and wait for the visible checks.

    On JupyterHub you are signed in already. Elsewhere it asks for your personal link once in each folder. Never write
    the link in a notebook: others will read that.
    Before late work replaces an earlier attempt, it says what that costs and asks, unless `yes`.
    """
    folder = Path(folder).resolve()
    paths = [folder / file for file in files]
    folder = enclosing_release(folder)
    fetched = fetched_folder(paths[0].resolve().parent) if paths else None  # which says whose course it is
    server, offer = _only_course(link, fetched or folder)
    name = which_assignment(offer, assignment, paths[0].parent if paths else folder, paths)
    chosen = choose_files(offer, name, paths, folder)
    if sum(path.stat().st_size for path in chosen.paths.values()) > offer.max_bytes:
        raise AutograderError(
            f"Nothing was handed in: {', '.join(chosen.paths)} is over the limit of {offer.max_bytes // 2**20} MB. "
            "Clear large outputs and save again."
        )
    work = {label: path.read_bytes() for label, path in chosen.paths.items()}
    has_folders = any("/" in label for label in work)  # which an upload would lose
    receipt = _hand_in(server, name, {f"{name}.zip": zip_bytes(work, compress=False)} if has_folders else work, yes)
    say = (lambda lines: None) if quiet else (lambda lines: click.echo("\n".join(lines)))
    say(_receipt_lines(receipt, server.address, chosen))
    try:
        preview = server.preview(name, receipt, wait)
    except AutograderError:  # the work is in, whatever happens now
        preview = None
    say(_preview_lines(preview, server.address))
    return Submitted(receipt, preview)


def _only_course(link: str, folder: Path) -> tuple[Server, Offer]:
    courses = sign_in(link, folder)
    if len(courses.offers) + len(courses.unreachable) > 1:
        raise AutograderError(
            "Nothing was handed in: it is not clear which of the Hub's courses this is for. "
            "Put your work in the folder that `autograder fetch` makes, and hand in from there."
        )
    return next(iter(courses.offers.items()))


def _hand_in(server: Server, name: str, files: Files, yes: bool) -> Receipt:
    """If this would cost points that an earlier attempt has, ask first."""
    try:
        return server.hand_in(name, files, accept_cost=yes)
    except CostNotAccepted as warning:
        click.echo(warning, err=True)
        try:
            answer = input("Hand in all the same? [y/N] ")
        except (EOFError, NotImplementedError):  # nobody is there to ask
            answer = ""
        if answer.strip().lower() not in ("y", "yes"):
            raise AutograderError("Nothing was handed in. To hand in without being asked, add --yes.") from None
        return server.hand_in(name, files, accept_cost=True)


def _receipt_lines(receipt: Receipt, address: str, chosen: ChosenFiles) -> Iterator[str]:
    attempt = f"{receipt.title}, attempt {receipt.number} of {receipt.student}"
    if receipt.unchanged:
        yield f"Nothing new was handed in. {UNCHANGED}"
        yield f"It is {attempt}, at {address}"
    else:
        yield f"{'Handed in' if receipt.is_sound else 'Stored, but not a valid attempt'}: {attempt}, to {address}"
    yield f"  time     {receipt.time}" + (f" ({receipt.late} late)" if receipt.late else "")
    if receipt.cost:
        yield f"  cost     {receipt.cost}"
    yield f"  receipt  {receipt.hash}"
    for label, path in chosen.paths.items():
        yield f"  file     {label}, as saved at {datetime.fromtimestamp(path.stat().st_mtime):%Y-%m-%d %H:%M:%S}"
    if receipt.attempts_left is not None:
        yield f"  attempts left: {receipt.attempts_left}"
    yield from (f"note: {note}" for note in chosen.notes)
    if receipt.not_counted:
        yield f"This attempt does not count, because {receipt.not_counted}."


def _preview_lines(preview: Preview | None, address: str) -> Iterator[str]:
    yield ""
    if preview is None:
        yield f"Your work is safely in. The visible checks' results will appear at {address}"
    elif preview.not_run:
        yield "Your work is safely in, but the visible checks could not be run there. Run `autograder check`."
    elif preview.unreadable:
        yield f"This cannot be graded as it is, so hand in again: {preview.unreadable}"
    else:
        yield from (f"note: {note}" for note in preview.notes)
        for question in preview.questions:
            yield f"{question.name}: {question.verdict}"
            yield from (f"  {line}" for line in question.details())
        yield HIDDEN_REMAIN
