"""Python's tokens, from any text: students' cells hold magics and syntax errors, at which `tokenize` stops."""

import keyword
import re

KEYWORDS = frozenset(keyword.kwlist)

# A match's `lastgroup` is its kind. An unclosed string runs to the end, so no text is scanned twice.
TOKEN = re.compile(
    r"""
      (?P<comment> \#[^\n]* )
    | (?P<string> [rRbBuUfF]{0,2} (?: \"{3} (?:[^"\\]++|\\.|"(?!""))*+ (?:\"{3})?
                                    | '{3} (?:[^'\\]++|\\.|'(?!''))*+ (?:'{3})?
                                    | " (?:[^"\\\n]++|\\.)*+ "?
                                    | ' (?:[^'\\\n]++|\\.)*+ '? ) )
    | (?P<number> \.?\d (?:[eE][-+]|[\w.])*+ )
    | (?P<name> \w+ )
    | (?P<operator> -> | (?:\*\*|//|<<|>>|[-+*/%@&|^<>=!])=? | := | \S )
    """,
    re.VERBOSE | re.DOTALL,
)
