"""Otter-Grader's assignments: a master notebook, or the autograder zip that Otter makes of one."""
