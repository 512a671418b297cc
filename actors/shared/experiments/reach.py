"""The scripts and tasks that a gate's commands run, as the base has them."""

import json
import posixpath
import re
from collections.abc import Iterator

from devplane.actors.shared.experiments.change import Change
from devplane.actors.shared.flags.weakening import TASK_FILES

MAX_TEXTS = 500
WORD = re.compile(r"[\w@:*./+-]+")
STATEMENTS = re.compile(r"&&|\|\||[;\n]")
# What may stand before the program itself.
LEAD_IN = re.compile(
    r"([\s@{!-]|\w+=\S*"
    r"|(exec|env|time|timeout \S+|if|then|else|do|source|\.|npx|(uv|poetry) run) )*"
)
INTERPRETER = re.compile(r"(\S*/)?((ba|z|da)?sh|python[\d.]*|node|ruby|perl|tsx|ts-node|\$.*)")
# A gate may also run the product itself, which an agent is there to change.
JUDGES = re.compile(r"test|check|verif|lint|gate|spec|valid|smoke|(^|[/_.-])ci([/_.-]|$)", re.I)
RUNS_CHECKS = re.compile(
    r"^[^#\n]*(\b(pytest|unittest|jest|vitest|mocha|ruff|mypy|flake8|eslint|tsc|assert\w*|FAIL\w*)\b"
    r"|--test\b|\b(npm|pnpm|yarn|run|go|cargo|make) (test|check|lint|vet)|\btests?[/_]|_tests?\b)",
    re.MULTILINE,
)
PACKAGE_MANAGERS = {"npm", "pnpm", "yarn", "bun", "turbo", "lerna"}
RULE = re.compile(r"^@?([\w./% -]+?)[^\n:=]*?::?(?!=)(.*(?:\n(?:[ \t].*|(?=\n[ \t])))*)", re.M)


class Reach:
    def __init__(self, change: Change, commands: list[str]) -> None:
        self.change, self.words = change, set[str]()
        self.scripts: set[str] = set()  # paths
        read, texts = set[str](), list(commands)
        while texts and len(read) < MAX_TEXTS:
            read.update(texts)
            for text in texts:
                self.words.update(WORD.findall(text), re.findall(r"\w+", text))
                self.scripts.update(self._run_by(text))
            reached = [*self._shell_scripts(), *self._recipes(), *self._package_scripts()]
            texts = [each for each in dict.fromkeys(reached) if each not in read]

    def _run_by(self, text: str) -> Iterator[str]:
        for statement in STATEMENTS.split(text):
            parts = re.split(r"[|`]|\$\((?![A-Z_]+\))", statement)
            for word in filter(None, map(_program, parts)):
                for path in self._files_called(word):
                    is_script = not parts[1:] and _is_shell(path, self.change)
                    if JUDGES.search(path) or (is_script and self._judges(path, word, statement)):
                        yield path

    def _judges(self, path: str, word: str, statement: str) -> bool:
        """A shell script that is sourced, or given input, may well be the product under test."""
        before, _, after = re.sub(r"\d?>(&\d| ?/dev/null)", "", statement).partition(word)
        given = [each for each in after.split() if each.strip("\"')$@") and each[0] != "-"]
        is_sourced = re.search(r"(^|\s)(\.|source) ", before)
        is_a_step = not is_sourced and (not given or JUDGES.search(given[0]))
        return bool(is_a_step or RUNS_CHECKS.search(self.change.old(path)))

    def _files_called(self, word: str) -> list[str]:
        """The folder in which it runs is not known, so any with that ending."""
        ending = posixpath.normpath(re.sub(r".*[$)}]\w*/|^(\.\./)+", "", word))
        if ending in self.change.before:
            return [ending] if re.search("[./]", word) else []
        is_path = "." in ending or "/" in word
        return [each for each in self.change.before if is_path and each.endswith(f"/{ending}")]

    def _shell_scripts(self) -> list[str]:
        return [self.change.old(each) for each in self.scripts if _is_shell(each, self.change)]

    def _recipes(self) -> Iterator[str]:
        names = {name for tool in TASK_FILES.keys() & self.words for name in TASK_FILES[tool]}
        for path in self.change.before if names else ():
            if posixpath.basename(path) in names or (path.endswith(".mk") and "make" in self.words):
                self.scripts.add(path)
                text = self.change.old(path)
                rules = [each for each in RULE.findall(text) if not each[0].startswith(".")]
                yield "\n".join(re.findall(r"^\w+ *[:?+]?=(.*)", text, re.MULTILINE))
                for number, (targets, recipe) in enumerate(rules):
                    if not number or not self.words.isdisjoint(targets.split()):
                        yield recipe

    def _package_scripts(self) -> Iterator[str]:
        if self.words.isdisjoint(PACKAGE_MANAGERS):
            return
        paths = [each for each in self.change.before if posixpath.basename(each) == "package.json"]
        for text in self.change.texts(self.change.before, paths).values():
            try:
                scripts = dict(json.loads(text.removeprefix("\ufeff")).get("scripts", {}))
            except (ValueError, TypeError, AttributeError, RecursionError):
                continue
            for name, line in scripts.items():
                if self.runs_task(name):
                    yield str(line)

    def runs_task(self, name: str) -> bool:
        bare = re.sub("^(pre|post)", "", name)
        ways = {name, bare, f"{name.partition(':')[0]}:*", "t" if bare == "test" else name}
        return not self.words.isdisjoint(PACKAGE_MANAGERS) and not self.words.isdisjoint(ways)


def _program(command: str) -> str:
    lead_in = LEAD_IN.match(command)
    words = [each.strip("\"'()") for each in command[lead_in.end() if lead_in else 0 :].split()]
    if not words or not INTERPRETER.fullmatch(words[0]) or re.match(r"\$.*/", words[0]):
        return "".join(words[:1])
    operand = next((each for each in words[1:] if not each.startswith("-")), "")
    is_module = operand and words[words.index(operand, 1) - 1] == "-m"
    return operand.replace(".", "/") + ".py" if is_module else operand


def _is_shell(path: str, change: Change) -> bool:
    has_no_kind = "." not in posixpath.basename(path)
    return path.endswith((".sh", ".bash")) or bool(
        has_no_kind and re.match(r"#!.*sh\b", change.old(path))
    )
