"""The scripted model of the night, which tells the conversations apart by their task."""

import json
import re
import time

from support import agents
from support.model import Model
from support.night.tasks import NAMES

TASK = re.compile(r"This is task T(\d+) of (\w+)-tasks")
TOOLS = {agents.shell(name, "")[0]: name for name in agents.NAMES}
DONE = "all steps succeeded"
MOST_CALLS = 12
LIMITED, LIMIT_LASTS = "codex", 30


class NightModel(Model):
    def __init__(self, projects):
        super().__init__()
        self.projects = {each.name: each for each in projects}
        self.limit_ends = None

    def next_step(self, request):
        """One shell call for each prompt, which is made again if it was cut short."""
        tools = json.dumps(request.get("tools", []))
        vendor = next((v for tool, v in TOOLS.items() if f'"name": "{tool}"' in tools), None)
        turns = request.get("messages") or request.get("input") or request["contents"]
        if not vendor or not (found := TASK.search(heard := json.dumps(turns))):
            return '{"title": "scripted"}'
        name = NAMES[int(found[1]) - 1]
        if name == "limited" and not self.limit_ends:
            self.limit_ends = int(time.time()) + LIMIT_LASTS
        if vendor == LIMITED and time.time() < (self.limit_ends or 0):
            return 429, {"type": "usage_limit_reached", "resets_at": self.limit_ends}
        last = next(each for each in reversed(turns) if each.get("role") != "system")
        if DONE in json.dumps(last) or heard.count("set -e") > MOST_CALLS:
            return f"I have done {name}."
        lines = ["set -e", *self.projects[found[2]].lines(name), "echo " + DONE.replace(" ", "  ")]
        return agents.shell(vendor, "(\n" + "\n".join(lines) + "\n)")
