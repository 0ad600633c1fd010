"""Class lists, and which student an LMS means."""
