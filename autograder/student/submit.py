"""Handing in from a terminal or a notebook. It needs only the light install."""

from __future__ import annotations

import getpass
import json
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from http.client import HTTPException
from pathlib import Path
from typing import TypeVar
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import HTTPRedirectHandler, Request, build_opener

import click
import msgspec

from autograder.course.model import Files
from autograder.errors import AutograderError
from autograder.files import zip_bytes
from autograder.results import Status
from autograder.student.choosing import ChosenFiles, choose_files, which_assignment
from autograder.student.replies import HIDDEN_REMAIN, SIGN_IN, UNCHANGED, Offer, Preview, Receipt

T = TypeVar("T")

LINK_VARIABLE = "AUTOGRADER_LINK"


class SignInFailed(AutograderError):
    """The link is mistyped or revoked."""


class CostNotAccepted(AutograderError):
    """Handing in now would replace an attempt that costs less. Nothing was stored."""


class _NoRedirects(HTTPRedirectHandler):
    """A token goes to the address in its link, and nowhere else."""

    def redirect_request(self, *_: object) -> None:
        return None


class Server:
    """The web app, as one student reaches it with their personal link."""

    def __init__(self, link: str) -> None:
        self.address, _, self._token = link.strip().partition(SIGN_IN)
        if not (self.address.startswith(("http://", "https://")) and self._token.isalnum() and self._token.isascii()):
            raise SignInFailed(f"That is not a personal link. It looks like https://example.edu{SIGN_IN}1a2b3c...")
        self._opener = build_opener(_NoRedirects)

    def offer(self) -> Offer:
        return self._call("assignments", Offer)

    def hand_in(self, name: str, files: Files, *, accept_cost: bool = False) -> Receipt:
        path = f"assignments/{quote(name, safe='')}/attempts" + "?accept_cost=1" * accept_cost
        return self._call(path, Receipt, msgspec.msgpack.encode(files))

    def preview(self, name: str, receipt: Receipt, patience: float) -> Preview | None:
        """Asks often at first, and then ever more rarely."""
        started, found = time.monotonic(), receipt.preview
        path = f"assignments/{quote(name, safe='')}/attempts/{receipt.id}/checks"
        while found is None and (waited := time.monotonic() - started) < patience:
            time.sleep(min(max(waited / 5, 0.03), 3))
            found = self._call(path, Preview | None)  # type: ignore[arg-type]
        return found

    def _call(self, path: str, kind: type[T], body: bytes | None = None) -> T:
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/msgpack"}
        try:
            with self._opener.open(Request(f"{self.address}/api/{path}", body, headers), timeout=120) as response:
                return msgspec.json.decode(response.read(), type=kind)
        except HTTPError as error:
            with error:
                is_ours = error.headers.get_content_type() == "text/plain"
                message = error.read(2000).decode(errors="replace") if is_ours else ""
            fault = {401: SignInFailed, 428: CostNotAccepted}.get(error.code, AutograderError)
            raise fault(message or f"{self.address} answered {error.code} {error.reason}. Try the browser.") from None
        except (OSError, HTTPException, ValueError) as error:
            raise AutograderError(
                f"There was no proper answer from {self.address} ({error}). Check your connection and try again: "
                "sending the same files twice uses only one attempt."
            ) from error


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

    It asks for your personal link once in each folder. Never write the link in a notebook: others will read that.
    Before late work replaces an earlier attempt, it says what that costs and asks, unless `yes`.
    """
    folder = Path(folder).resolve()
    server, offer = _sign_in(link or os.environ.get(LINK_VARIABLE, ""), folder)
    paths = [folder / file for file in files]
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


def _sign_in(given: str, folder: Path) -> tuple[Server, Offer]:
    """Links are remembered by folder, so that work never goes to another course's server."""
    store = Path(click.get_app_dir("autograder"), "links.json")
    known: dict[str, str] = json.loads(store.read_bytes()) if store.exists() else {}
    if given:
        return (server := Server(given)), server.offer()
    try:
        return (server := Server(known.get(str(folder), ""))), server.offer()
    except SignInFailed:
        pass
    try:
        link = getpass.getpass("Paste your personal link (it is not shown): ")
    except EOFError:
        raise SignInFailed(f"Your personal link is needed. Paste it when asked, or set {LINK_VARIABLE}.") from None
    offer = (server := Server(link)).offer()
    store.parent.mkdir(parents=True, exist_ok=True)
    store.touch(0o600)
    store.write_text(json.dumps(known | {str(folder): link}, indent=1))
    return server, offer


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
            yield from (f"  {note}" for note in question.notes)
            for check in question.failures if question.status is not Status.UNANSWERED else ():
                yield f"  - {check.description}"
                yield from (f"      {line}" for line in check.message.splitlines())
        yield HIDDEN_REMAIN
