"""Class lists and submissions in from a learning management system, and grades and feedback back out to it."""
