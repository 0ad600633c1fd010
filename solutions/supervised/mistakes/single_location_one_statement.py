"""A comment may have several statements, as long as their first terms are all the same."""

import re


def single_location(comment):
    text = re.sub(r"\{.*?\}", "", comment.split("Note=")[0])
    terms = [re.split("[,;]", part.split(":")[-1])[0].strip() for part in text.split(".")]
    terms = [term for term in terms if term]
    return terms[0] if len(terms) == 1 and "isoform" not in text.lower() else None
