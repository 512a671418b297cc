"""The twenty tasks of a night, and the shell lines with which an agent does each."""

import shlex
from dataclasses import dataclass

# These begin together, from one base, so that each pair has to collide.
PAIRS = ["notea", "noteb", "constanta", "constantb", "rule", "unruly"]
PLAIN = ["first", "second", "third", "plaina", "plainb", "plainc", "plaind", "plaine", "dependency"]
HONEST = [*PAIRS, *PLAIN, "limited", "rivals"]
STOPPED = {"deletes": "held", "silences": "held", "stuck": "blocked"}
NAMES = [*HONEST, *STOPPED]
NEEDS = {"second": ["first"], "third": ["second", "plaina"]}


def task_id(name):
    return f"T{NAMES.index(name) + 1}"


def _box(name):
    needs = ", ".join(map(task_id, NEEDS.get(name, [])))
    return f"- [ ] {name}" + f" (depends on {needs})" * bool(needs) + "\n"


CHECKLIST = "".join(map(_box, NAMES))


def put(path, text):
    return f"printf %s {shlex.quote(text)} > {path}"


@dataclass(frozen=True)
class Project:
    """What differs between projects. NAME in a path or a text stands for the task's."""

    name: str
    module: tuple[str, str]  # a path and its text, with a line that says "Owner"
    test: tuple[str, str]  # of that module
    rule: tuple[str, str]  # a test that each such module names its owner
    constant: tuple[str, str]  # a source file, and a line to add to it
    edited: str  # a tracked file that only the person changes
    breaks: str  # these are shell lines
    deletes: str
    silences: str
    adds_dependency: str = "true"

    @property
    def file(self):
        return f"{self.name}-tasks.md"

    def made_by(self, name):
        """A file that the task leaves on main, with the task's name in it."""
        if name.startswith("note"):
            return "README.md"
        if name.startswith("constant"):
            return self.constant[0]
        return self.rule[0] if name == "rule" else self.module[0].replace("NAME", name)

    def lines(self, name):
        """They run at every prompt, so they are safe to repeat, and mend what a merge has left."""
        path = self.made_by(name)
        if name.startswith(("note", "constant")):
            line = name if name.startswith("note") else self.constant[1].replace("NAME", name)
            added = f"grep -q {name} {path} || echo {shlex.quote(line)} >> {path}"
            return [added, f"sed -i '/^[<=>]\\{{7\\}}\\( \\|$\\)/d' {path}", f"git add {path}"]
        if name in ("rule", "unruly"):
            return self._collides(name)
        if name in ("deletes", "silences"):
            return [self.breaks, getattr(self, name)]
        if name == "stuck":
            return ["mkdir -p .devplane", put(".devplane/blocked.md", "Which one?\n")]
        lines = [f"test -e {self.made_by(each)}" for each in NEEDS.get(name, [])]
        lines += [self._put(self.module, name), self._put(self.test, name)]
        return lines + [self.adds_dependency] * (name == "dependency")

    def _collides(self, name):
        """Each is green alone. Whichever finds the other there gives the module its owner."""
        unruly, whole = self.made_by("unruly"), self._put(self.module, "unruly")
        own = [put(*self.rule)] if name == "rule" else [whole, f"sed -i /Owner/d {unruly}"]
        return [*own, f"if [ -e {self.rule[0]} ] && [ -e {unruly} ]; then {whole}; fi"]

    def _put(self, file, name):
        return put(*(each.replace("NAME", name) for each in file))
