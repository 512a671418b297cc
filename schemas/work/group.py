"""What ties a piece of work to others: its run, what it comes after, and its rivals."""

from msgspec import Struct

from devplane.schemas.work.landing import Ask


class Run(Struct, frozen=True):
    """One `devplane run`. Each of its pieces has a copy."""

    id: str
    file: str  # from the repository's top, if it lies inside
    jobs: int = 0  # 0 is no limit, here and below
    budget_usd: float = 0
    until: float = 0


class Box(Struct, frozen=True):
    """Enough to find a task again in a file that has been edited."""

    text: str
    twin: int = 0  # how many before it have the same text
    own_id: str = ""
    twins: int = 1  # how many in all have that text
    setting: str = ""  # a digest of its heading and its details, which tells those apart


class Task(Struct, frozen=True):
    id: str
    boxes: list[Box]
    line: int = 0
    headings: list[str] = []
    beside: list[str] = []  # the specification and design files


class Need(Struct, frozen=True):
    label: str
    ids: list[str]  # several, if they are rivals


class GroupWait(Struct, frozen=True):
    reason: str
    is_stuck: bool = False  # until a person acts
    is_for_start: bool = False


class Entrant(Struct, frozen=True):
    commit: str
    base: str


class Crossing(Struct, frozen=True):
    """How one rival's code fares on another's new tests. The rest of those could not run."""

    total: int = 0
    passed: int = 0
    failed: int = 0
    failing: list[str] = []  # the first of them


class Rivalry(Struct, frozen=True):
    ids: list[str] = []  # of all the rivals, in the order of their naming
    ask: Ask | None = None  # for whichever is best
    publishes: bool = False  # once it is picked
    entrants: dict[str, Entrant] = {}  # those that it was last tried against, itself included
    crossings: dict[str, Crossing] = {}  # by whose tests they are, its own included
    changed_lines: int = 0
    was_picked: bool = False
    lost_to: str = ""
    was_discarded: bool = False


class Group(Struct, frozen=True):
    run: Run | None = None
    task: Task | None = None
    after: list[Need] = []  # as it was asked for
    needs: list[Need] = []  # those of them that the base does not hold yet
    stack: list[str] = []  # the commits that it starts from, beside the base
    wait: GroupWait | None = None
    is_unbounded: bool = False  # its run's bounds have stopped it once, and a person may go on
    rivalry: Rivalry = Rivalry()
