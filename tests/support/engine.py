"""The engine on the fixture tree, without a process in between."""

import json

from devplane.hookclient.engine.compile import compile_policy
from devplane.hookclient.engine.decide import decide
from devplane.hookclient.engine.model import Call, Context, Rules
from devplane.hookclient.system import RealDisk
from support.machine import DATA


def cases(name):
    return [json.loads(line) for line in (DATA / name).read_text().split("\n") if line]


class Bench:
    def __init__(self, top):
        self.root, self.home = top.resolve() / "ws/repo", top.resolve() / "home"
        fixture = self.expand(json.loads((DATA / "fixture.json").read_text()))
        for folder, key in ((self.root, "files"), (self.home, "home_files")):
            for name, text in fixture[key].items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_text(text)
        for name, target in fixture["symlinks"].items():
            (self.root / name).symlink_to(target)
        (self.root / ".git").mkdir()

    def expand(self, value):
        text = json.dumps(value).replace("{root}", str(self.root))
        return json.loads(text.replace("{home}", str(self.home)))

    def context(self, deny=(), ask=(), allow=(), cwd="."):
        policy, _ = compile_policy(self.expand({"deny": deny, "ask": ask, "allow": allow}))
        root, home = str(self.root), str(self.home)
        context = Context(RealDisk(), str(self.root / cwd), root, home, f"{home}/.devplane")
        for name, compiled in policy.items():
            setattr(context, name, [Rules(compiled, root)])
        return context

    def call(self, tool, tool_input, **rules):
        return decide(Call(tool, self.expand(tool_input)), self.context(**rules))

    def bash(self, command, **rules):
        return self.call("Bash", {"command": command}, **rules)

    def case(self, case):
        return self.call(case["tool_name"], case["tool_input"], **case["rules"])
