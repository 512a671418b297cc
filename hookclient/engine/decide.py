"""One call in, one verdict out: guards, then deny, ask and allow."""

from devplane.hookclient.engine.accesses import FileRules
from devplane.hookclient.engine.commandrules import Finding
from devplane.hookclient.engine.guards import guard_edits, guard_state
from devplane.hookclient.engine.model import (
    ALLOW,
    ASK,
    DENY,
    NONE,
    Call,
    Context,
    Part,
    Rules,
    TooComplexError,
    Verdict,
)
from devplane.hookclient.engine.paths import Resolver, inside
from devplane.hookclient.engine.shellsubject import BashSubject, PowerShellSubject
from devplane.hookclient.engine.subjects import FILE_TOOLS, FileSubject, NamedSubject, Subject

LIMIT, UNLOADABLE, INTERNAL_ERROR = "builtin:limit", "builtin:unloadable", "builtin:error"
PLANNING, INSPECT = "builtin:planning", "plan.inspect"
STRICTEST_FIRST = (DENY, ASK, NONE, ALLOW)
MAX_CALLS = 2_000
# These put a question to the person, so a grant would answer in their place.
QUESTIONS = ("AskUserQuestion", "ExitPlanMode")
SUBJECTS: dict[str, type[Subject]] = {
    "Bash": BashSubject,
    "Monitor": BashSubject,
    "PowerShell": PowerShellSubject,
    "Agent": NamedSubject,
    "Skill": NamedSubject,
    "WebFetch": NamedSubject,
    **dict.fromkeys(FILE_TOOLS, FileSubject),
}


def decide(call: Call, context: Context) -> Verdict:
    """Never raises: a call that cannot be judged is put to the person, or refused in planning."""
    verdict = _decide(call, context)
    if context.planning and verdict.rule in (LIMIT, INTERNAL_ERROR):
        return _not_while_planning(verdict.reason)
    return verdict


def _not_while_planning(why: str) -> Verdict:
    advice = (
        "Until a person approves a plan, only read and search here, and give the plan as your "
        "final message"
    )
    return Verdict(DENY, PLANNING, f"{why}. {advice}")


def _decide(call: Call, context: Context) -> Verdict:
    try:
        return judge(call, context)
    except TooComplexError as error:
        if finding := Subject(call, context, Resolver(context.disk)).covered(context.deny, True):
            return _prohibited(DENY, finding)
        return unjudged(error)
    except Exception as error:
        return unjudged(error)


def unjudged(error: Exception) -> Verdict:
    """A call that cannot be judged asks."""
    if isinstance(error, TooComplexError):
        return Verdict(ASK, LIMIT, f"{error}, which is past what Devplane reads")
    return Verdict(ASK, INTERNAL_ERROR, f"Devplane failed on this call ({type(error).__name__})")


def strictest(calls: list[Call], context: Context) -> tuple[Call, Verdict]:
    """For one action that amounts to several calls, such as a patch: the call that decides it."""
    if len(calls) > MAX_CALLS:
        reason = f"it touches over {MAX_CALLS:,} files, which is past what Devplane reads"
        first = strictest(calls[:MAX_CALLS], context)
        excess = _not_while_planning(reason) if context.planning else Verdict(ASK, LIMIT, reason)
        return first if first[1].verdict == DENY else (calls[0], excess)
    verdicts = [(call, decide(call, context)) for call in calls]
    return min(verdicts, key=lambda pair: STRICTEST_FIRST.index(pair[1].verdict))


def judge(call: Call, context: Context) -> Verdict:
    if call.tool == "Task":
        call = Call("Agent", call.input)
    disk = Resolver(context.disk)
    unchecked: list[str] = []
    subject = SUBJECTS.get(call.tool, Subject)(call, context, disk)

    def covered(lists: list[Rules], denies: bool) -> Finding | None:
        finding = subject.covered(lists, denies)
        if not finding and subject.accesses and any(rules.paths for rules in lists):
            files = FileRules(lists, context, disk)
            finding = files.covered(subject.accesses, denies)
            unchecked.extend(filter(None, [files.unchecked]))
        return finding

    if finding := covered(context.deny, denies=True):
        return _prohibited(DENY, finding)
    guarded = guard_state(subject.accesses, context, disk) or subject.guarded()
    lock, is_admitted = context.planning, False
    if lock and not (guarded and guarded.verdict == DENY):
        if lock.unreadable:
            reason = "this checkout's planning state cannot be read"
            return Verdict(DENY, PLANNING, f"{reason}. A person can run `devplane plan end`")
        from devplane.hookclient.engine import planning

        is_admitted = call.tool == "Bash" and call.text("command").strip() in lock.inspect
        is_admitted = is_admitted and inside(disk.real(context.cwd), disk.real(lock.root))
        if not is_admitted and (why := planning.refusal(subject, lock.root)):
            return _not_while_planning(why)
    if guarded:
        return guarded
    if finding := covered(context.ask, denies=False):
        return _prohibited(ASK, finding)
    if verdict := guard_edits(subject.accesses, context, disk):
        return verdict
    if finding := subject.possibly_covered(context.deny + context.ask):
        return _prohibited(ASK, finding, ", and this rule could apply")
    if unchecked:
        reason = f"it reaches too many files to check against {unchecked[0]}"
        return Verdict(ASK, LIMIT, f"{reason}; name a smaller folder, or leave out dependencies")
    if context.unloadable:
        return Verdict(ASK, UNLOADABLE, context.unloadable)
    if call.tool in QUESTIONS:
        return Verdict(NONE, "", f"{call.tool} is the person's to answer")

    admitted = Verdict(ALLOW, INSPECT, "it is exactly a command that planning admits")
    verdict = admitted if is_admitted else subject.grant()
    if verdict.verdict != ALLOW and not verdict.harmless:
        return verdict
    vendor = covered(context.vendor, denies=False) or subject.possibly_covered(context.vendor)
    if vendor or unchecked:
        rule = vendor[0] if vendor else unchecked[0]
        return Verdict(NONE, "", f"Claude Code's own settings hold it back with {rule}")
    doubts = [each for each in context.doubt if each.names or each.paths or each.commands]
    doubt = doubts and (covered(doubts, denies=False) or subject.possibly_covered(doubts))
    if doubt or unchecked:
        rule = doubt[0] if doubt else unchecked[0]
        reason = f"{rule} cannot work, and may have been meant for this; run `devplane check`"
        return Verdict(ASK, rule, reason) if verdict.verdict == ALLOW else Verdict(NONE, "", reason)
    lists = context.deny + context.ask + context.vendor + doubts
    if not is_admitted and (finding := subject.suspected(lists)):
        return Verdict(NONE, "", f"it {finding[1]}, so {finding[0]} keeps it from any grant")
    if context.no_grants and verdict.verdict == ALLOW:
        return Verdict(NONE, "", f"{verdict.rule} would grant it, but {context.no_grants}")
    return verdict


def _prohibited(answer: str, finding: Finding, suffix: str = "") -> Verdict:
    rule, action, command = finding
    verdict = Verdict(answer, rule, f"it {action}{suffix}")
    if command:
        verdict.parts = [Part(command.source, answer, rule)]
    return verdict
