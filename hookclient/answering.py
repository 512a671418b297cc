"""Recording a prompt, and then what the inbox says to it. Claude Code only."""

import time

from devplane.hookclient import record
from devplane.hookclient.dialect import BEFORE_PROMPT, Dialect, Json
from devplane.hookclient.engine.model import ALLOW, Call, Verdict
from devplane.hookclient.privacy import at_edge, of_tables
from devplane.hookclient.prompts import OpenPrompt, can_offer

BY_PERSON = "person"


def offer(
    said: Dialect,
    call: Call,
    payload: bytes,
    seen: Json,
    courier: record.Courier,
    private: dict[str, list[dict[str, object]]],
) -> Json:
    """What to print, which is nothing unless the inbox answers before the terminal does."""
    state, prompt, is_showable = courier.state, None, can_offer(call, payload)
    if private:
        policy, whole = of_tables(private), seen | {"subject": str(call.input)}
        is_showable = is_showable and at_edge(whole, policy, state) is whole
        seen = at_edge(seen, policy, state) or seen
    try:
        if is_showable and isinstance(at := seen["at"], float):
            prompt = OpenPrompt(state, at, said.session(), payload)
    except OSError:
        pass  # the terminal's own prompt is enough
    courier.deliver(seen)
    if not prompt or not (answer := prompt.answer()):
        return {}
    did = "allowed" if answer == ALLOW else "refused"
    verdict = Verdict(answer, BY_PERSON, f"a person {did} it from the inbox")
    told = {"verdict": answer, "rule": BY_PERSON, "reason": verdict.reason, "channel": BY_PERSON}
    try:
        record.Courier(state).deliver(seen | told | {"id": record.new_id(), "at": time.time()})
    except OSError:
        pass  # a full disk must not swallow the answer
    return said.answer(BEFORE_PROMPT, verdict)
