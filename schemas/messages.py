"""Every request and announcement. Each request is safe to deliver more than once."""

from msgspec import Struct

from devplane.schemas.config import Kind
from devplane.schemas.github import Issue, PullRequest
from devplane.schemas.observations import Measure, Observation
from devplane.schemas.plans import Critique, Opinion
from devplane.schemas.queue import Queue
from devplane.schemas.records import Event, Note, Sighting
from devplane.schemas.wire import Announcement, Reply, Request
from devplane.schemas.work.budget import Bounds, Usage
from devplane.schemas.work.checks import GateReport
from devplane.schemas.work.group import Need, Run, Task
from devplane.schemas.work.landing import Means
from devplane.schemas.work.record import Verb, Work
from devplane.schemas.work.state import Question
from devplane.schemas.work.talk import Opened, Refusal, TurnResult


class ToStore(Request[Reply], frozen=True):
    actor = "store"


class ToPolicy(Request[Reply], frozen=True):
    actor = "policy"


class ToGates(Request[Reply], frozen=True):
    actor = "gates"


class ToDriver(Request[Reply], frozen=True):
    actor = "driver"


class ToWork(Request[Reply], frozen=True):
    actor = "work"


class ToGitHub(Request[Reply], frozen=True):
    actor = "github"


class Ping(Request[int], frozen=True):
    """Any actor answers with its process id."""


class Committed(Announcement, frozen=True):
    """Something has changed. The store has events up to this number, if one is given."""

    sequence: int = 0
    work_ids: list[str] = []  # those whose record or events changed
    of_queue: bool = False


class RecordSightings(ToStore[None], frozen=True):
    sightings: list[Sighting]
    observations: list[Observation] = []


class RecordMeasures(ToStore[None], frozen=True):
    measures: list[Measure]
    answers: list[Observation]


class RecordGap(ToStore[None], frozen=True):
    """No telemetry was received between these times."""

    start: float
    end: float


class FilePending(ToStore[None], frozen=True):
    """File what is in the broker's journal, and what the hooks could not deliver."""


class SaveWork(ToStore[None], frozen=True):
    """Ignored unless the revision is newer than the stored one."""

    work: Work
    notes: list[Note]


class SaveQueue(ToStore[None], frozen=True):
    """Ignored unless the revision is newer than the stored one."""

    queue: Queue


class LoadQueues(ToStore[list[Queue]], frozen=True):
    pass


class AddNotes(ToStore[None], frozen=True):
    id: str
    work_id: str
    notes: list[Note]


class LoadWork(ToStore[list[Work]], frozen=True):
    """One piece of work, or with no id all that are not closed."""

    work_id: str = ""
    run: str = ""  # or else all of this run


class Progress(Struct, frozen=True):
    work: Work
    events: list[Event]
    more: bool


class ReadProgress(ToStore[Progress], frozen=True):
    work_id: str
    after: int


class ToolCall(Struct, frozen=True):
    tool: str
    input: dict[str, object]


class Judge(ToPolicy[Sighting], frozen=True):
    """Decide and record a driven agent's request, which may amount to several calls."""

    work_id: str
    vendor: str
    session: str
    call_id: str
    calls: list[ToolCall]
    worktree: str
    repository: str
    cwd: str
    claude_folder: str
    accept_edits: bool
    reviews: bool  # whether the agent may write its findings
    exact: bool  # False if the calls were guessed from a title, and so may not be granted
    inspect: list[str] | None = None  # set for a planning step
    id: str = ""  # of the sighting, so that a repeat across a restart is filed once
    unattended: bool = False
    is_confined: bool = False


class Listening(Struct, frozen=True):
    """A wish to know how each of a gate's tests fares."""

    report: str = ""  # JUnit files, in place of what the runners say
    only: list[str] = []  # the tests to run, where the runner allows a choice
    keeps_going: bool = False  # past a command that fails
    is_trial: bool = False  # so it is no evidence about the worktree


class RunGate(ToGates[None], frozen=True):
    """Begins it, in place of any run for the same work. JoinGate has the report."""

    work_id: str
    directory: str
    commands: list[str]
    timeout: float
    environment: dict[str, str]
    sandbox: bool = False  # the rest is for that
    repository: str = ""
    git_dir: str = ""
    withhold: list[str] = []
    subfolder: str = ""
    key: str = ""
    listening: Listening | None = None


class CheckCommit(ToGates[None], frozen=True):
    """As RunGate, but on a fresh checkout of a commit. The gate's directory is the worktree."""

    gate: RunGate
    commit: str
    branch: str
    base: str
    setup: str | None
    include: list[str]
    runs_hook: bool
    is_confined: bool  # whether the commit's code may run only in a sandbox
    hosts: list[str] | None = None  # to which the repository narrows the machine's
    landed: str = ""  # where it is confined, the commit whose setup may run on the host


class JoinGate(ToGates[GateReport | None], frozen=True):
    """Waits for the run with this key. None if there is none, as when a restart cut it short."""

    work_id: str
    key: str


class StopGate(ToGates[None], frozen=True):
    work_id: str


class Layer(Struct, frozen=True):
    """A work's own Python environment, and the person's that lies beneath it."""

    folder: str
    python: str
    venv: str
    sites: list[str]


class OpenSession(ToDriver[Opened], frozen=True):
    """Start the agent of the work's current step, and reload its conversation if it has one."""

    work: Work
    environment: dict[str, str]
    mapped: dict[str, str]  # what the agent gets: the same, but leading into its worktree
    layer: Layer | None = None


class RunTurn(ToDriver[TurnResult], frozen=True):
    """Asking again with the same serial joins the turn."""

    work_id: str
    serial: int
    prompt: str
    used: Usage  # by this conversation so far
    ceiling: Bounds  # on this conversation
    brief: str = ""  # left out of the transcript, so that forgetting a memory erases it


class FreezeAgent(ToDriver[None], frozen=True):
    """Until its next turn, so that nothing it left running can change what a gate sees."""

    work_id: str


class CloseSession(ToDriver[None], frozen=True):
    work_id: str


class StartWork(ToWork[Work], frozen=True):
    work_id: str
    repository: str
    title: str
    environment: dict[str, str]
    kind: Kind = "quick"
    agent: str = ""
    accept_edits: bool = False
    spec: str = ""
    dispatch: bool = False  # one prompt, and no gates
    issue: int = 0  # its title stands in for an empty one
    plan: bool = False
    sandbox: bool = False
    unattended: bool = False
    fallback: str = ""  # an agent
    land: bool = False
    may_change_tests: bool = False
    base: str = ""
    adopt: str = ""  # a branch


class Assignment(Struct, frozen=True):
    ids: list[str]  # one for each agent
    title: str
    task: Task | None = None
    needs: list[Need] = []


class StartGroup(ToWork[None], frozen=True):
    """A run, rivals, or work that comes after other work."""

    common: StartWork  # its id, title and agent are unused
    agents: list[str]
    assignments: list[Assignment]
    run: Run | None = None
    relinked: dict[str, list[Need]] = {}  # by id, what work that has not begun now comes after
    superseded: list[str] = []
    rejoining: list[str] = []  # stopped work, which is about to go on within this run's bounds


class CallOff(ToWork[None], frozen=True):
    """Stops agents, and takes finished work out of the landing queue."""

    work_ids: list[str]


class SettleGroups(ToWork[bool], frozen=True):
    """Answered once all that the latest changes call for has been set going."""


class PickWork(ToWork[None], frozen=True):
    work_id: str
    environment: dict[str, str]
    serial: int | None = None  # of the state that the person saw, if it must still stand


class CommandWork(ToWork[Work], frozen=True):
    """`id` names this command, so that one repeated across a restart is carried out once."""

    id: str
    work_id: str
    verb: Verb
    environment: dict[str, str]
    text: str = ""
    force: bool = False
    serial: int | None = None  # of the state that the person saw, if it must still stand
    agent: str = ""  # that takes over, for a handoff
    caller: int = 0  # the process that sent it


class Resumed(Struct, frozen=True):
    work: list[Work]
    problems: list[str]  # one for each piece that could not be


class ResumeAll(ToWork[Resumed], frozen=True):
    """All work that was interrupted, or that waits for a login."""

    id: str
    environment: dict[str, str]
    force: bool = False  # even work whose variables this shell lacks


class WithdrawMessages(ToWork[Work], frozen=True):
    work_id: str
    message_ids: list[str]


class ReportRefusal(ToWork[None], frozen=True):
    work_id: str
    refusal: Refusal


class LandWork(ToWork[dict[str, str]], frozen=True):
    """Answered with the pieces that `--all` leaves out, and why."""

    work_ids: list[str]
    means: Means
    environment: dict[str, str]
    accepts_flags: bool = False
    force: bool = False
    serial: int | None = None  # of the state that the person saw, if it must still stand


class WithdrawWork(ToWork[None], frozen=True):
    work_ids: list[str]


class SweepWork(ToWork[None], frozen=True):
    """Notice worktrees that have vanished, and bases that have moved."""


class ReportTurn(ToWork[None], frozen=True):
    work_id: str
    serial: int
    usage: Usage


class AskPerson(ToWork[bool | None], frozen=True):
    """Answers, however much later, with the person's decision, or None if the turn ended first."""

    work_id: str
    question: Question


class AnswerQuestion(ToWork[None], frozen=True):
    work_id: str
    question_id: str
    allow: bool


class EditPlan(ToWork[Work], frozen=True):
    id: str
    work_id: str
    base: str  # the revision that was edited, which must still be the last
    text: str


class ApprovePlan(ToWork[Work], frozen=True):
    """Only `devplane plan approve` sends this."""

    id: str
    work_id: str
    sha256: str
    environment: dict[str, str]


class CritiquePlan(ToWork[Critique], frozen=True):
    work_id: str
    agent: str
    seconds: float
    environment: dict[str, str]


class Consult(ToDriver[Opinion], frozen=True):
    agent: str
    argv: list[str]
    prompt: str
    seconds: float
    environment: dict[str, str]


class ReportPull(ToWork[None], frozen=True):
    work_id: str
    pull: PullRequest


class Publish(ToGitHub[None], frozen=True):
    """Push the work if it is ready, and look at its pull request."""

    work_id: str
    environment: dict[str, str]


class Feedback(Struct, frozen=True):
    text: str = ""
    review_key: str = ""


class ReadFeedback(ToGitHub[Feedback], frozen=True):
    repository: str
    number: int
    environment: dict[str, str]


class ReadIssue(ToGitHub[Issue], frozen=True):
    repository: str
    number: int
    environment: dict[str, str]


class ListIssues(ToGitHub[list[Issue]], frozen=True):
    repository: str
    limit: int
    label: str
    environment: dict[str, str]


class ListPulls(ToGitHub[list[PullRequest]], frozen=True):
    repository: str
    limit: int
    environment: dict[str, str]
