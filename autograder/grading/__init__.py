"""The coordinator: starts examiners and candidates, supervises them, and scores. It never runs a student's code."""
