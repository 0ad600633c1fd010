"""The ways to launch an examiner and a candidate. How they are confined is chosen apart, in `sandbox/`.

`base` has the interface. `warm` forks them from warm parents, and `cold` starts one plain process for both. `cluster`
hands whole submissions to other machines, each of which uses `warm`.
"""
