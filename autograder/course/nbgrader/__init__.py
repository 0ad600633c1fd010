"""The nbgrader kind of assignment: master notebooks with test cells, graded as they stand."""
