"""Tests written for pytest, with the `student` fixture."""
