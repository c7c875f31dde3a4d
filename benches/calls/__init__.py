"""Every public call of both packages, beside the best peer that does the same work.

The cases are in `python_cases.py` and `../js/calls/cases.js`. The variable `CALLS` selects some by a regular
expression, which ignores case and underscores: `make bench PARTS=node_calls CALLS='^verify'`.
"""
