"""Rivals, side by side in the terminal."""

from devplane.actors.shared import landable, ranking
from devplane.actors.shared.rules.describe import duration
from devplane.actors.shared.views.rivals import rivals_view
from devplane.ops import home, output
from devplane.ops.terminal import standing
from devplane.schemas.work.group import Crossing
from devplane.schemas.work.record import Work


def _fared(crossing: Crossing | None, is_own: bool) -> output.Cell:
    if crossing is None:
        return ("not tried", "quiet")
    if is_own:
        return (f"wrote {crossing.total}", "quiet")
    unrun = crossing.total - crossing.passed - crossing.failed
    if unrun == crossing.total:
        return ("cannot run", "quiet")
    text = f"{crossing.passed} of {crossing.total} pass" + f", {unrun} cannot run" * bool(unrun)
    return (text, "bad" if crossing.failed else "good")


def _size(files: int, added: int, removed: int) -> str:
    return f"{output.count(files, 'file')}, +{added} -{removed}"


def show(rivals: list[Work]) -> None:
    views, rivals = rivals_view(rivals, home.layout()), ranking.ranked(rivals)
    rows: list[list[output.Cell]] = [
        ["", *((each.id, "bold") for each in rivals)],
        ["agent", *(each.agent for each in rivals)],
        ["phase", *map(standing.phase, rivals)],
        [
            "verdict",
            *(standing.verdict(w, v["verified"]) for w, v in zip(rivals, views, strict=True)),
        ],
        ["change", *(_size(**each["size"]) for each in views)],
        ["rounds", *(str(each["rounds"]) for each in views)],
        ["cost", *("unknown" if w.usage.usd is None else f"${w.usage.usd:.2f}" for w in rivals)],
        ["time", *(duration(max(round(each.usage.seconds), 1)) for each in rivals)],
    ]
    for author in rivals:
        fared = [(each.group.rivalry.crossings.get(author.id), each is author) for each in rivals]
        if any(crossing and crossing.total for crossing, _ in fared):
            rows.append([f"tests of {author.id}", *(_fared(*each) for each in fared)])
    output.table(rows)
    for work in rivals:
        for name in (n for each in work.group.rivalry.crossings.values() for n in each.failing[:5]):
            output.say((f"{work.id} fails {name}", "quiet"))
    if any(map(landable.is_under_way, rivals)):
        output.say("They are not all finished, so this may change.")
    elif not any(each.group.rivalry.lost_to for each in rivals):
        output.say("Keep one:", (f"devplane work pick {rivals[0].id}", "bold"))
