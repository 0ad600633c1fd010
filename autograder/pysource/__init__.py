"""The one reader of Python text.

`lexical` works on the text alone, so the coordinator may use it on a student's code. `statements` parses and compiles
a cell, `names` finds what parsed code binds and reads, and `instrument` compiles code that reports what it calls.
"""
