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
from autograder.course.notebooks import read_notebook
from autograder.errors import AutograderError
from autograder.intake.choose.scripts import decode
from autograder.pysource.lexical import imported_modules
from autograder.results import Status
from autograder.student.replies import HIDDEN_REMAIN, SIGN_IN, Offer, Preview, Receipt

T = TypeVar("T")

LINK_VARIABLE = "AUTOGRADER_LINK"


class SignInFailed(AutograderError):
    """The link is mistyped or revoked."""


class _NoRedirects(HTTPRedirectHandler):
    """A token goes to the address in its link, and nowhere else."""

    def redirect_request(self, *_: object) -> None:
        return None


class Server:
    def __init__(self, link: str) -> None:
        self.address, _, self._token = link.strip().partition(SIGN_IN)
        if not (self.address.startswith(("http://", "https://")) and self._token.isalnum() and self._token.isascii()):
            raise SignInFailed(f"That is not a personal link. It looks like https://example.edu{SIGN_IN}1a2b3c...")
        self._opener = build_opener(_NoRedirects)

    def offer(self) -> Offer:
        return self._call("assignments", Offer)

    def hand_in(self, name: str, files: Files) -> Receipt:
        return self._call(f"assignments/{quote(name, safe='')}/attempts", Receipt, msgspec.msgpack.encode(files))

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
            fault = SignInFailed if error.code == 401 else AutograderError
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
) -> Submitted:
    """Hand in your work as it is saved on disk, print the receipt, and wait for the visible checks.

    It asks for your personal link once in each folder. Never write the link in a notebook: others will read that.
    """
    folder = Path(folder).resolve()
    server, offer = _sign_in(link or os.environ.get(LINK_VARIABLE, ""), folder)
    paths = [folder / file for file in files]
    name = _which_assignment(offer, assignment, paths[0].parent if paths else folder, paths)
    chosen = _choose(paths, folder, offer.assignments[name])
    if sum(path.stat().st_size for path in chosen.values()) > offer.max_bytes:
        raise AutograderError(
            f"Nothing was handed in: {', '.join(chosen)} is over the limit of {offer.max_bytes // 2**20} MB. "
            "Clear large outputs and save again."
        )
    receipt = server.hand_in(name, {label: path.read_bytes() for label, path in chosen.items()})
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


def _which_assignment(offer: Offer, asked: str, folder: Path, paths: list[Path]) -> str:
    present = {path.stem for path in paths or folder.glob("*.ipynb")}
    by_file = [name for name, files in offer.assignments.items() if present & {Path(file).stem for file in files}]
    found = [asked] if asked else by_file if len(by_file) == 1 else [folder.name]
    if found[0] in offer.assignments:
        return found[0]
    cause = f"There is no open assignment {asked!r}" if asked else "It is not clear which assignment this is"
    names = ", ".join(offer.assignments)
    raise AutograderError(f"{cause}. " + (f"Name one with --assignment: {names}." if names else "None is open yet."))


def _choose(paths: list[Path], folder: Path, expected: list[str]) -> dict[str, Path]:
    """By the name to hand each in under: the files named or expected, and the student's modules that they import."""
    if missing := [path for path in paths if not path.is_file()]:
        raise AutograderError(f"There is no file {missing[0]}.")
    chosen = {path.name: path for path in paths}
    if len(chosen) < len(set(paths)):
        raise AutograderError("Two of those files have the same name. Put them in a zip, and hand that in.")
    if not paths:
        chosen = {name: folder / name for name in expected if ".." not in name and (folder / name).is_file()}
        chosen = {name: path for name, path in chosen.items() if path.is_relative_to(folder)}
        notebooks = sorted(folder.glob("*.ipynb"))
        if len(notebooks) != 1 and not any(name.endswith(".ipynb") for name in chosen):
            raise AutograderError(f"{folder} has no {' or '.join(expected)}. Name yours: autograder submit FILE")
        if len(notebooks) == 1:
            chosen[notebooks[0].name] = notebooks[0]
    unread = list(chosen.values())
    for path in unread:
        for module in (path.with_name(f"{name}.py") for name in sorted(_imports(path))):
            if module.name not in chosen and module.is_file():
                chosen[module.name] = module
                unread.append(module)
    return chosen


def _imports(path: Path) -> set[str]:
    try:
        if path.suffix.lower() == ".ipynb":
            code = "\n".join(cell.source for cell in read_notebook(path.read_bytes(), path.name) if cell.kind == "code")
        else:
            code = decode(path.read_bytes(), path.name) if path.suffix.lower() == ".py" else ""
    except AutograderError:  # the server keeps it all the same, and says what is wrong with it
        return set()
    return imported_modules(code.replace("\N{NO-BREAK SPACE}", " "))


def _receipt_lines(receipt: Receipt, address: str, chosen: dict[str, Path]) -> Iterator[str]:
    yield f"Handed in: {receipt.title}, attempt {receipt.number} of {receipt.student}, to {address}"
    yield f"  time     {receipt.time}" + (f" ({receipt.late} late)" if receipt.late else "")
    yield f"  receipt  {receipt.hash}"
    for label, path in chosen.items():
        yield f"  file     {label}, as saved at {datetime.fromtimestamp(path.stat().st_mtime):%Y-%m-%d %H:%M:%S}"
    if receipt.attempts_left is not None:
        yield f"  attempts left: {receipt.attempts_left}"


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
