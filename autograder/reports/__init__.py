"""Pages for people to read: each student's feedback, and the instructor's report on the class."""
