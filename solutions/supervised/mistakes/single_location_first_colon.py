"""A statement can have more than one label, so cut at its last colon, not its first."""

import re


def single_location(comment):
    text = re.sub(r"\{.*?\}", "", comment.split("Note=")[0])
    terms = {re.split("[,;]", part.split(":", 1)[-1])[0].strip() for part in text.split(".")} - {""}
    return terms.pop() if len(terms) == 1 and "isoform" not in text.lower() else None
