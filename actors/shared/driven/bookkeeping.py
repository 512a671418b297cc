"""The tools that a driven agent may use without a rule."""

# They act only inside the conversation, and any call that they lead to is asked about.
BOOKKEEPING = frozenset(
    "Agent Task Skill ToolSearch TodoWrite TaskCreate TaskGet TaskList TaskUpdate TaskOutput "
    "TaskStop".split()
)
