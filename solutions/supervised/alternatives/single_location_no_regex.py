"""Uses string methods only."""


def single_location(comment):
    text = "".join(piece.rpartition("}")[2] for piece in comment.partition("Note=")[0].split("{"))
    found = None
    for statement in text.split("."):
        term = statement.rpartition(":")[2].replace(";", ",").partition(",")[0].strip()
        if "ISOFORM" in statement.upper() or (term and found and term != found):
            return None
        found = found or term
    return found or None
