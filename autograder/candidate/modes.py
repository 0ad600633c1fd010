"""How a cell is run. The instructor's cells stop at an error, as they do in Jupyter; the student's go on."""

GIVEN, STUB, WRITTEN, TRY_IT = "given", "stub", "written", "try-it"
SourceCell = tuple[str, str]  # its text, and one of the above
