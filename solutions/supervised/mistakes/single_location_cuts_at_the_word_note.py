"""A note begins with `Note=`. Without the equals sign, those letters can be part of a name."""

import re


def single_location(comment):
    text = re.sub(r"\{.*?\}", "", comment.split("Note")[0])
    if "isoform" in text.lower():
        return None
    terms = {re.split("[,;]", statement.split(":")[-1])[0].strip() for statement in text.split(".")} - {""}
    return terms.pop() if len(terms) == 1 else None
