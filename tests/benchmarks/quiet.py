"""The share of recorded commands that would wait for a person in driven work.

    python tests/benchmarks/quiet.py CASES [--checkouts FOLDER] [--list]

CASES holds a JSON object on each line, with `command` and `repo`, and `{root}` for the repository's
folder. Each command is only put to the matcher, and never run. It is judged with the rules from
`init` and --accept-edits, in FOLDER/OWNER+NAME where that exists, and otherwise in a stand-in
that holds a small manifest of four ecosystems. A checkout gets a devplane.toml.
"""

import argparse
import json
import os
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import tomlkit

from devplane.actors.shared.driven.verdict import OUTCOMES, Terms, driven_verdict
from devplane.actors.shared.rules.replay import Recorded, replay_calls
from devplane.hookclient.engine.model import Call
from devplane.hookclient.situation import Situation
from devplane.ops.setup.starter import starter

STAND_IN = {
    "package.json": '{"scripts": {"test": "jest", "lint": "eslint .", "build": "tsc"}}',
    "pyproject.toml": "[tool.pytest.ini_options]\n[tool.ruff]\n",
    "go.mod": "module example\n",
    "Cargo.toml": '[package]\nname = "example"\n',
}


def stand_in(root):
    subprocess.run(["git", "init", "-q", "-b", "main", root], check=True)
    for name, text in STAND_IN.items():
        (root / name).write_text(text)
    return root


def situation_with(root, state, grants):
    document = tomlkit.parse((root / "devplane.toml").read_text())
    document["policy"]["auto_allow"].extend(grants)
    (root / "devplane.toml").write_text(tomlkit.dumps(document))
    (state / "trust.json").write_text(json.dumps({"repositories": {str(root): {}}}))
    return Situation(str(root), str(state))


def outcomes(commands, situation):
    context = situation.context
    terms = Terms(context.root, context.root, context.state, accept_edits=True)
    verdicts = [driven_verdict(Call("Bash", {"command": c}), context, terms) for c in commands]
    return [(OUTCOMES[verdict.verdict], verdict.reason) for verdict in verdicts]


def measure(root, state, commands, lists):
    (root / "devplane.toml").unlink(missing_ok=True)
    (root / "devplane.toml").write_text(starter(root)[0])
    commands = [each.replace("{root}", str(root)) for each in commands]
    situation = situation_with(root, state, [])
    before = outcomes(commands, situation)
    calls = Counter(Recorded("Bash", each, str(root), accept_edits=True) for each in commands)
    grants = [rule for rules, _ in replay_calls(calls, situation).proposals for rule in rules]
    after = outcomes(commands, situation_with(root, state, grants))
    for command, (outcome, reason) in zip(commands, before, strict=True) if lists else ():
        print(outcome, json.dumps(command[:200]), "#", reason)
    return Counter(each for each, _ in before), Counter(each for each, _ in after), grants


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("cases", type=Path)
    parser.add_argument("--checkouts", type=Path)
    parser.add_argument("--list", action="store_true", help="Print each command's outcome.")
    given = parser.parse_args()
    by_repository, total = defaultdict(list), Counter()
    for case in map(json.loads, filter(None, given.cases.read_text().split("\n"))):
        by_repository[case["repo"]].append(case["command"])
    with tempfile.TemporaryDirectory() as folder:
        top = Path(folder).resolve()
        (state := top / "home/.devplane").mkdir(parents=True)
        os.environ.update(HOME=str(top / "home"), CLAUDE_CONFIG_DIR=str(top / "home/.claude"))
        for name, commands in sorted(by_repository.items(), key=lambda each: -len(each[1])):
            own = (given.checkouts or top).resolve() / name.replace("/", "+")
            root, where = (own, "") if own.is_dir() else (stand_in(top / own.name), " (stand-in)")
            before, after, grants = measure(root, state, commands, given.list)
            total += before
            waits = f"{before['wait']} of {len(commands)} wait"
            print(f"{name}{where}: {waits}; {after['wait']} after {len(grants)} proposals {grants}")
    shares = (f"{name} {n} ({n / total.total():.1%})" for name, n in total.most_common())
    print(f"Of {total.total()}:", ", ".join(shares))


if __name__ == "__main__":
    main()
