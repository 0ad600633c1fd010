"""The work behind the pages: handing in, grading in the background, and overviews."""
