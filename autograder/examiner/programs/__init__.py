"""Existing pytest and unittest suites, which import the student's modules or run their scripts."""
