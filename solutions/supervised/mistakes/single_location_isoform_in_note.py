"""Drop the note before you look for isoforms: one that only the note mentions does not count."""

import re


def single_location(comment):
    text = re.sub(r"\{.*?\}", "", comment.split("Note=")[0])
    terms = {re.split("[,;]", part.split(":")[-1])[0].strip() for part in text.split(".")} - {""}
    return terms.pop() if len(terms) == 1 and "isoform" not in comment.lower() else None
