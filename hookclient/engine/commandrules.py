"""Whether a command runs anything that a Bash deny or ask rule covers."""

from devplane.hookclient.engine.model import (
    ANY_PROGRAM,
    COMPOUND,
    CommandRule,
    Rules,
    Shape,
    clipped,
)
from devplane.hookclient.engine.shell.expand import UNKNOWN, UNKNOWN_WORDS, Glob
from devplane.hookclient.engine.shell.runs import Run, Survey
from devplane.hookclient.engine.shell.shape import shape
from devplane.hookclient.engine.shell.syntax import TEXT, Command, Word
from devplane.hookclient.engine.wildcard import match_any, match_name, match_stars

Finding = tuple[str, str, Command | None]  # rule, what the call does, the command that does it


def shown(argv: list[str]) -> str:
    return clipped(" ".join(argv).replace(UNKNOWN_WORDS, "…").replace(UNKNOWN, "…"))


def covered(survey: Survey, lists: list[Rules]) -> Finding | None:
    """The first run that a rule certainly covers."""
    for rules in lists:
        if not rules.commands:
            continue
        anywhere = rules.commands.get(ANY_PROGRAM, []) + rules.commands.get(COMPOUND, [])
        for run in survey.runs:
            candidates = rules.commands.get(run.program.lower(), []) + anywhere
            if candidates and (rule := _first_match(run.argv, run.command, candidates)):
                return rule, f"runs {shown(run.argv)}", run.command
        for text, alternatives, _ in anywhere:
            for command in survey.script.commands:  # assignments and redirections run no program
                if not command.words and command.source and match_any(alternatives, command.source):
                    return text, f"runs {clipped(command.source)}", command
        if any(run.program.startswith("-") for run in survey.runs):
            # Claude Code does not split such text, and matches it whole.
            for text, alternatives, _ in (r for group in rules.commands.values() for r in group):
                if match_any(alternatives, survey.text.strip()):
                    return text, f"runs {clipped(survey.text)}", None
        for text, alternatives, _ in rules.commands.get(COMPOUND, ()):
            whole = " ".join(survey.text.split())
            if match_any(alternatives, whole) or _in_sequence("*".join(alternatives[0]), survey):
                return text, f"runs {clipped(survey.text)}", None
    return None


def _spellings(argv: list[str], command: Command) -> set[str]:
    plain = " ".join(argv)
    raw = [word.raw for word in command.words]
    assigned = [word.raw for _, word in command.assignments]
    spellings = {plain, plain[argv[0].rfind("/") + 1 :], " ".join(assigned + raw)}
    spellings |= {" ".join([*assigned, plain]), " ".join(raw[-len(argv) :])}
    if "$" in command.source or "`" in command.source:  # an expansion may come to nothing
        solid = [word.raw for word in command.words if not _may_vanish(word)]
        spellings.add(" ".join(solid if solid[:1] == raw[:1] else raw))
    return spellings | {" ".join(each.split()) for each in spellings}


def _may_vanish(word: Word) -> bool:
    return not any(piece.kind == TEXT or piece.quoted for piece in word.pieces)


def _first_match(argv: list[str], command: Command, candidates: list[CommandRule]) -> str:
    spellings = _spellings(argv, command)
    program = argv[0].rpartition("/")[2].lower()
    form = None
    for text, alternatives, rule_shape in candidates:
        for spelling in spellings:
            if match_any(alternatives, spelling):
                return text
        if command.redirects and ("<" in text or ">" in text):
            redirects = [f"{r.descriptor}{r.operator} {r.target.raw}" for r in command.redirects]
            spaced = " ".join([*argv, *redirects])
            if match_any(alternatives, command.source) or match_any(alternatives, spaced):
                return text
        if rule_shape:
            form = form or shape(program, argv[1:])
            if _fits(program, rule_shape, *form):
                return text
    given = [each.partition("=")[0] for each in argv if each[:2] == "--" and each != "--"]
    for rule in candidates if given else ():
        if any(map(rule[0].__contains__, given)):
            from devplane.hookclient.engine.shell.abbreviations import spelled_out

            if (full := spelled_out(argv, rule[0])) != argv and _first_match(full, command, [rule]):
                return rule[0]
    return ""


def _fits(program: str, rule: Shape, flags: set[str], readings: list[list[str]]) -> bool:
    wanted, operands, open_ended = rule
    if not flags.issuperset(wanted):
        return False
    if not open_ended and program != "rm":
        if any(flag not in (*wanted, "--") and not flag.startswith("git") for flag in flags):
            return False
    if program == "rm":  # each operand is removed whatever the others are
        readings = readings + [[operand] for operand in readings[0]]
    for reading in readings:
        if match_any(operands, " ".join(reading)):
            return True
    return False


def _in_sequence(pattern: str, survey: Survey) -> bool:
    """Whether commands matching each part of `a | b` or `a && b` follow one another."""
    piped = "|" in pattern.replace("||", "")
    parts = pattern.replace("&&", "|").replace(";", "|").split("|")
    parts = [part.strip() for part in parts if part.strip()]
    for script in survey.scripts if len(parts) > 1 else ():
        matched, shell = 0, None
        for command in script.commands:
            if matched and piped and command.subshell == shell and command.operator != "|":
                matched = 0
            if any(_is_part(parts[matched], run) for run in survey.runs_of(command)):
                matched, shell = matched + 1, command.subshell
                if matched == len(parts):
                    return True
    return False


def _is_part(part: str, run: Run) -> bool:
    text = " ".join([run.program, *run.argv[1:]])
    return match_stars(part, text) or match_stars(part + " *", text)


def possibly_covered(survey: Survey, lists: list[Rules]) -> Finding | None:
    """A run whose program or subcommand the text hides, and a rule that could cover it."""
    for rules in lists:
        if survey.hidden and (rule := _any_rule(rules)):
            command = survey.hidden[0]
            return rule, f"runs shell text that cannot be read ({clipped(command.source)})", command
        for run in survey.runs if rules.commands else ():
            if rule := _behind_program(run, rules) or _behind_subcommand(run, rules):
                return rule, f"does not show what {clipped(run.command.source)} runs", run.command
    return None


def _any_rule(rules: Rules) -> str:
    commands = [rule[0] for group in rules.commands.values() for rule in group]
    paths = [rule[0] for group in rules.paths.values() for rule in group if not rule[3]]
    return next(iter(commands + paths), "")


def _behind_program(run: Run, rules: Rules) -> str:
    if UNKNOWN not in run.program and not isinstance(run.argv[0], Glob):
        return ""
    pattern = run.program.replace(UNKNOWN, "*").lower()
    for program, candidates in rules.commands.items():
        if run.program.startswith(UNKNOWN_WORDS) or program in (ANY_PROGRAM, COMPOUND):
            if UNKNOWN in run.program:
                return candidates[0][0]
        elif match_name(pattern, program):
            if UNKNOWN_WORDS in run.program or any(UNKNOWN in each for each in run.argv[1:2]):
                return candidates[0][0]
            if rule := _first_match([program, *run.argv[1:]], run.command, candidates):
                return rule
    return ""


def _behind_subcommand(run: Run, rules: Rules) -> str:
    program = run.program.lower()
    candidates = rules.commands.get(program, ())
    if not candidates or not any(UNKNOWN in a or isinstance(a, Glob) for a in run.argv[1:]):
        return ""
    operands = shape(program, run.argv[1:])[1][0]
    for text, _, rule_shape in candidates:
        words = rule_shape[1][0][0].split() if rule_shape else []
        for word, operand in zip(words, operands, strict=False):
            if not word.replace("-", "").isalpha():
                break
            hides = UNKNOWN in operand or isinstance(operand, Glob)
            if hides and match_name(operand.replace(UNKNOWN, "*"), word):
                return text
            if word != operand:
                break
    return ""
