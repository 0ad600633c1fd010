"""Makes up numbers and texts like those of the tests. A value of the tests' own is used only if students know it."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from random import Random

_WORDS = "a on cat dog sun eye red noon tree apple".split()  # noqa: SIM905
_SHORT_WORDS = ("a", "b", "ab", "ba", "aa")  # which often repeat and mirror each other
_TOKENS = re.compile(r"[^\W\d_]+|\d+|.", re.DOTALL)


class PublicText:
    """All that students were given: the notebook, the starter files and the visible tests."""

    def __init__(self, text: str) -> None:
        self._text, self._words = text, set(re.findall(r"\w+", text))
        self._numbers = {float(number) for number in re.findall(r"(?<![\w.])\d{1,15}(?:\.\d+)?(?:e-?\d\d?)?\b", text)}

    def has_number(self, number: float) -> bool:
        return abs(number) in self._numbers

    def has_text(self, text: str) -> bool:
        return text in self._words or any(f"{mark}{text}{mark}" in self._text for mark in "\"'`")


def _outwards(number: float, upwards: bool, public: PublicText) -> float:
    """A bound with so few digits that it gives no value away."""
    if public.has_number(number) or (number % 1 == 0 and abs(number) <= 31):
        return number
    step = 10.0 ** (math.floor(math.log10(abs(number))) - (abs(number) >= 100))
    return float(f"{(math.ceil if upwards else math.floor)(number / step) * step:.3g}")


class Numbers:
    """Round numbers in the range of `seen`."""

    def __init__(self, seen: Sequence[float], public: PublicText) -> None:
        seen = [number for number in seen if abs(number) < 1e15] or [0, 1]
        self.low, self.high = _outwards(min(seen), False, public), _outwards(max(seen), True, public)
        self._known = sorted({number for number in seen if public.has_number(number)})

    def draw(self, random: Random, *, whole: bool, small: bool) -> float:
        """`small` asks for one digit. A whole number may then be below the range, as a count or an index can."""
        low, high = self.low, self.high
        if small and whole:
            low = max(-3, min(low, 2, high))
            return random.randint(math.ceil(low), max(math.ceil(low), math.floor(min(high, low + 6))))
        if small and low < 5 and high > -3:
            low, high = max(low, -3), min(high, 5)
        elif self._known and random.random() < 0.5:  # such as a pass mark, at which a slip may show
            number = random.choice(self._known) + (random.choice((-1, 0, 0, 1)) if whole else 0)
            return min(max(number, low), high)
        elif low > 100 and random.random() < 0.4:  # a little further afield, such as another century
            return float(f"{random.uniform(low / 2, high * 1.5):.2g}")
        elif high > 100 * low > 0:
            return min(max(float(f"{low * (high / low) ** random.random():.1g}"), low), high)
        if low == high:
            return low
        step = 10.0 ** math.floor(math.log10((high - low) / random.choice((3, 3, 3, 12))))
        step = max(step, 1) if whole else step
        return min(max(float(f"{round(random.uniform(low, high) / step) * step:.12g}") + 0.0, low), high)


class Texts:
    """Texts like those in `seen`: the same options, the same alphabet, or the same form with other words."""

    def __init__(self, seen: Sequence[str], public: PublicText) -> None:
        seen, self._public = sorted(set(map(str, seen))), public
        self._known = [text for text in seen if public.has_text(text)]
        self.are_options = len(self._known) == len(seen)
        letters = sorted(set("".join(seen)))
        is_alphabet = sum(map(len, seen)) >= 4 * len(letters) or max(map(len, seen)) == 1
        is_plain = "".join(letters).isalpha() or not any(map(str.isalnum, letters)) or "".join(letters).isdigit()
        self.alphabet = letters if is_alphabet and is_plain and not self.are_options else []

    def draw(self, random: Random, model: str, length: int) -> str:
        """`length` counts letters where there is an alphabet, and otherwise says roughly how many words to keep."""
        if self._known and (self.are_options or (not self.alphabet and random.random() < 0.2)):
            return random.choice(self._known)
        if self.alphabet:
            letters = random.sample(self.alphabet, min(len(self.alphabet), random.choice((2, 4, 30))))
            return "".join(random.choices(letters, k=length))
        lines = model.splitlines(keepends=True)
        if len(lines) > 2:
            model = "".join([lines[0], *_stretch(random, lines[1:], length)])
        elif random.random() < 0.7:
            model = "".join(_stretch(random, re.findall(r"\s*\S+(?:\s+$)?", model), max(length, 1)))
            model = model.lstrip() if model.lstrip() != model and random.random() < 0.8 else model
        replaced: dict[str, str] = {}
        tokens = _TOKENS.findall(model[:200])
        words = random.choice((_WORDS, _WORDS, _SHORT_WORDS))
        return "".join(replaced.setdefault(token, self._like(random, token, words)) for token in tokens)

    def _like(self, random: Random, token: str, words: Sequence[str]) -> str:
        if token.isdigit():
            return "".join(random.choices("0112345", k=min(len(token), 4)))
        if not token.isalpha() or (token.isupper() and len(token) > 1 and self._public.has_text(token)):
            return token  # punctuation, or a keyword
        word = random.choice("abc" if len(token) == 1 else words)
        return word.upper() if token.isupper() else word.title() if token[0].isupper() else word


def _stretch(random: Random, items: list[str], length: int) -> list[str]:
    start = random.randint(0, max(0, len(items) - length))
    return items[start : start + length]
