"""The hook process, the vendors' hook dialects and the policy engine.

Everything on the path of an ordinary decision avoids `os`, `re`, `json`, `typing` and
`__future__`: each import costs a noticeable share of an interpreter start.
"""
