"""Messages from a person, which stay in the record until the agent has heard them."""

from devplane.actors.work.machine.transitions import Transition
from devplane.schemas.errors import UserError
from devplane.schemas.records import Note
from devplane.schemas.work.record import Work
from devplane.schemas.work.talk import Message

MAX_WAITING = 50
LOST = "a message from `devplane say` could not be stored, and was lost in a restart; send it again"


def id_of(command_id: str) -> str:
    return f"m-{command_id[:8]}"


def posted(work: Work, command_id: str, text: str) -> Work:
    if len(work.talk.mail) >= MAX_WAITING:
        raise UserError(
            f"{MAX_WAITING} messages are waiting for the agent of {work.id} already. See "
            f"`devplane say {work.id} --list`."
        )
    mail = [*work.talk.mail, Message(id_of(command_id), text)]
    return work.with_talk(mail=mail, message_lost=False)


def withdrawn(work: Work, ids: list[str]) -> Transition:
    named = [each for each in work.talk.mail if each.id in ids]
    if carried := [each.id for each in named if each.is_carried]:
        raise UserError(f"the agent has {carried[0]} already. Send another message to undo it.")
    notes = [Note("message", f"a person withdrew {each.id}") for each in named]
    return work.with_talk(mail=[each for each in work.talk.mail if each not in named]), notes


def after_restart(work: Work, remembered: list[str]) -> Transition:
    kept = [each for each in work.talk.mail if each.text or each.id in remembered]
    if kept == work.talk.mail:
        return work, []
    return work.with_talk(mail=kept, message_lost=True), [Note("error", LOST, "bad")]
