"""The stages of the search. Each takes the place of the tests in one run, so it has their limits and their sandbox."""

from __future__ import annotations

import re
import time
import traceback
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, takewhile
from random import Random
from typing import Any

import numpy as np
from msgspec.structs import replace

from autograder.bridge.frozen import freeze, thaw
from autograder.bridge.wire import BridgeBroken
from autograder.examiner.context import Context, Suite
from autograder.examiner.examples.atoms import PublicText
from autograder.examiner.examples.inputs import Imitator, nudged
from autograder.examiner.examples.playing import Effect, Player, disagreement
from autograder.examiner.examples.recording import RecordingSuite, SpoilingSuite, frozen_case, thawed_case
from autograder.examiner.examples.structure import Case, is_number, parts
from autograder.examiner.examples.wording import case_text
from autograder.examiner.failures import students_frames
from autograder.examiner.messages import (
    Check,
    Explored,
    Noticed,
    Search,
    SearchCase,
    SearchStage,
    SearchTask,
    Step,
    encode,
    printable,
)
from autograder.results import Counterexample, FailureKind

_ATTEMPTS, _MAX_TRIALS, _MAX_HIDDEN = 1000, 200, 60
_MAX_CALL_TEXT, _MAX_HIDDEN_BYTES = 700, 100_000
_REFERENCE_SECONDS = 3  # of its CPU time, for the hidden cases and again for the made-up ones
_STUDENT_SECONDS = 30  # by the clock, for one function
_SEEDS = re.compile(r"(?i)seed|rng|random|generator")


def suite_for(search: Search, tests: Suite) -> Suite:
    if search.stage is SearchStage.RECORD:
        return RecordingSuite(tests)
    return SpoilingSuite(tests, search.item) if search.stage is SearchStage.SPOIL else SearchSuite(search)


def _effects(trial: SearchCase) -> list[Effect]:
    return [Effect(*each) for each in thaw(trial.effects)]


def _as_read(effects: list[Effect], trial: SearchCase) -> list[Effect]:
    """The effects, with the reference's items in place of those that the trial's check does not read."""
    if not trial.unread:
        return effects
    got, want = effects[0].value, _effects(trial)[0].value
    if type(got) not in (tuple, list) or type(want) is not tuple or len(got) != len(want):
        return effects
    items = (want[number] if number in trial.unread else item for number, item in enumerate(got))
    return [effects[0]._replace(value=type(got)(items)), *effects[1:]]


def _is_sound(effect: Effect) -> bool:
    """Whether the reference gave a proper result, and so took the input to be a valid one."""
    if effect.has_raised or effect.warned:
        return False
    values = [part for _, part in parts(effect.value, ()) if is_number(part) or type(part) is np.ndarray]
    return not any(np.any(value != value) for value in values)


def _size(text: str) -> tuple[int, int, int]:
    """Fewer items first, then fewer characters, then smaller digits."""
    return text.count(",") + len(text) // 25, len(text), sum(map(int, re.findall(r"[0-9]", text)))


class SearchSuite:
    guards_arguments = False

    def __init__(self, search: Search) -> None:
        self._search = search
        self.checks: list[Check] = []

    def is_test_file(self, filename: str) -> bool:
        return False

    def start(self, context: Context) -> None:
        self._context = context

    def run(self, step: Step) -> None:
        stages = {
            SearchStage.BUILD: self._build,
            SearchStage.AGREE: self._agreeing,
            SearchStage.REPLAY: self._replay,
            SearchStage.FIND: self._find,
        }
        for key, task in self._search.tasks.items():
            try:
                if task.check == step.check:
                    found = stages[self._search.stage](Player(self._context, step.check, task.subject), task)
                    self._context.report(Explored(key, encode(found)))
            except BridgeBroken:
                raise
            except Exception:  # the function is missing, or its values are of a kind that the search cannot handle
                self._context.report(Noticed(None, printable(traceback.format_exc(-3))))

    def _build(self, player: Player, task: SearchTask) -> list[SearchCase]:
        """The tests' cases and made-up ones, each with what the reference makes of it. The smallest come first."""
        known = [(trial, thawed_case(trial.case)) for trial in task.trials]
        secret = {case_text(case) for trial, case in known if trial.check}
        visible = [case for trial, case in known if not trial.check]
        hidden = [trial for trial, _ in known if trial.check and len(trial.case) <= _MAX_HIDDEN_BYTES]
        draws = self._takes_a_seed(player)
        tried = list(self._tried(player, hidden[:: 1 + len(hidden) // _MAX_HIDDEN], draws))
        # Where the tests want an error, their input is no model of a valid one.
        valid_actions = {trial.case: len(thaw(trial.effects)) if trial.effects else 0 for trial in tried}
        models = [model for trial, case in known if (model := case[: valid_actions.get(trial.case)])]
        imitator = Imitator(models, PublicText(self._search.public))
        made = {case_text(case): case for case in imitator.drafts(_ATTEMPTS)}
        texts = [text for text in sorted(made, key=_size) if text not in secret and not _begins(text, secret)]
        # The smallest that are valid, and then some from all the larger ones.
        waiting = iter(texts)
        cases = dict(
            islice(((text, made[text]) for text in waiting if imitator.is_valid(made[text])), _MAX_TRIALS // 2)
        )
        larger = list(waiting)
        Random(0).shuffle(larger)
        cases |= islice(((text, made[text]) for text in larger if imitator.is_valid(made[text])), _MAX_TRIALS // 2)
        cases |= {case_text(case): case for case in visible}
        short = [text for text in sorted(cases, key=_size) if len(text) <= _MAX_CALL_TEXT and "..." not in text]
        tried += self._tried(player, (SearchCase(frozen_case(cases[text])) for text in short), draws)
        return [trial for trial in tried if trial.effects]

    def _takes_a_seed(self, player: Player) -> bool:
        with suppress(ValueError, TypeError):
            return any(map(_SEEDS.search, self._context.ask("signature", player.function).parameters))
        return False

    def _tried(self, player: Player, trials: Iterable[SearchCase], draws: bool) -> Iterator[SearchCase]:
        """Each with the reference's effects, up to the first action that it does not take to be valid."""
        started = self._context.ask("cpu_seconds")
        for trial in trials:
            if self._context.ask("cpu_seconds") - started > _REFERENCE_SECONDS:
                return
            case = thawed_case(trial.case)
            effects = list(takewhile(_is_sound, player.play(case)))
            case = case[: len(effects)]
            if not effects or not (frozen := freeze([tuple(each) for each in effects])):
                yield trial
                continue
            varies = draws or _has_a_generator(case) or bool(disagreement(player.play(case, seed=1), effects))
            others = [nudged(case, Random(0), step) for step in (1e-7, -1e-7)]
            is_stable = frozen_case(others[0]) != frozen_case(case) and not any(
                disagreement(player.play(other), effects, 1e-3) for other in others
            )
            items = len(effects[0].value) if type(effects[0].value) is tuple else 0
            yield replace(trial, effects=frozen, is_random=varies, is_stable=is_stable, items=items)

    def _played(self, player: Player, trials: Iterable[SearchCase]) -> Iterator[tuple[SearchCase, Case, list[Effect]]]:
        deadline = time.monotonic() + _STUDENT_SECONDS
        for trial in trials:
            case = thawed_case(trial.case)[: len(thaw(trial.effects))]
            effects = player.play(case)
            yield trial, case, effects
            if time.monotonic() > deadline or isinstance(effects[-1].value, KeyboardInterrupt):
                return

    def _agreeing(self, player: Player, task: SearchTask) -> list[bool]:
        """For each trial, whether this code, which is known to be right, agrees with the reference."""
        played = self._played(player, task.trials)
        found = (disagreement(effects, _effects(trial), 1e-3) for trial, _, effects in played)
        return [not each or each.failure.kind is FailureKind.CHANGED_ARGUMENT for each in found]

    def _replay(self, player: Player, task: SearchTask) -> list[FailureKind | None]:
        """For each trial, how the code differs. Nothing else leaves this run, which has met hidden inputs."""
        played, strict = self._played(player, task.trials), task.is_strict
        found = (disagreement(_as_read(effects, trial), _effects(trial), strict=strict) for trial, _, effects in played)
        return [each and each.failure.kind for each in found]

    def _find(self, player: Player, task: SearchTask) -> Counterexample | None:
        """The first trial that fails as the hidden checks did, or else the first that fails in any allowed way."""
        best: Any = None
        for trial, case, effects in self._played(player, task.trials):
            found = disagreement(effects, _effects(trial), strict=task.is_strict)
            if found and found.failure.kind in (task.kinds if trial.has_one_answer else task.sure_kinds):
                is_typical = found.failure.kind in task.typical_kinds
                if best is None or is_typical:
                    frames = students_frames(self._context.ask) if effects[found.action].has_raised else []
                    # An endless loop is mostly stopped inside a helper that it calls, and which is not at fault.
                    frames = frames[:1] if found.failure.kind is FailureKind.TOO_SLOW else frames
                    line = (frames[-1].line or "") if frames else ""
                    call = case_text(case[: found.action + 1])
                    best = Counterexample(call, found.expected, found.actual, found.failure, line)
                if is_typical:
                    break
        return best  # type: ignore[no-any-return]


def _begins(text: str, secrets: set[str]) -> bool:
    """Whether a case with an object starts as a hidden one does, all the way to that one's end."""
    return text.startswith("thing = ") and any(text.startswith(f"{each}\n") for each in secrets)


def _has_a_generator(case: Case) -> bool:
    kinds = (np.random.Generator, np.random.RandomState)
    return any(isinstance(value, kinds) for action in case for value in action.arguments.values())
