"""Who goes next, on the records alone."""

from msgspec.structs import replace

from devplane.actors.shared.system import capacity
from devplane.actors.work.machine import events as on
from devplane.actors.work.machine.advance import advance
from devplane.actors.work.scheduler.orders import must_stay_awake, next_order
from devplane.schemas.work.record import Checkout, Work
from devplane.schemas.work.state import Parked, Question, Queued, Resting, Running
from devplane.schemas.work.terms import Heir, Step, Terms

ASKING = Running("prompt", [Question("p", 0, "Bash", "make", "why")])
NEW = Queued("prepare")


def piece(number, state=NEW, agent="a", **terms):
    terms = Terms([Step("fix", agent=agent)], {}, **{"machine_slots": 1} | terms)
    place = Checkout("main", "base", "b", "/w")
    return Work(f"w-{number}", "title", "quick", agent, "/r", number, terms, place, state)


def settled(*everything, now=0, most_alive=9):
    everything = list(everything)
    while order := next_order(everything, now, most_alive):
        everything[everything.index(order[0])] = advance(*order)[0]
    return everything


def stages(everything):
    return [each.stage for each in everything]


def test_a_usage_limit_holds_its_agents_whole_queue_and_the_oldest_goes_first_after_it():
    held = settled(piece(1, Parked(50, "limit")), piece(0), piece(2, agent="b", machine_slots=9))
    assert stages(held) == ["parked", "parked", "prepare"] and held[1].wake_at == 50
    assert stages(settled(*held[:2], now=50)) == ["queued", "prepare"]


def test_an_outage_holds_nothing_else():
    assert stages(settled(piece(0, Parked(50, "529", is_limit=False)), piece(1)))[1] == "prepare"


def test_queued_work_goes_to_its_fallback_in_place_of_waiting():
    _, moved = settled(piece(0, Parked(50, "limit")), piece(1, fallback=Heir("b", [], True)))
    assert (moved.stage, moved.agent) == ("prepare", "b")


def test_a_lapsed_login_holds_the_queue_for_a_person():
    held = settled(piece(0, Resting("human", "signed_out", "why", "open")), piece(1))
    assert (held[1].attention, held[1].pending) == ("signed_out", "prepare")


def test_work_that_asks_gives_up_its_slot_and_has_the_next_once_it_is_answered():
    asking, second, third = settled(piece(0, ASKING), piece(1), piece(2))
    assert stages([second, third]) == ["prepare", "queued"]
    answered, _, _ = settled(advance(asking, on.Answered("p"))[0], second, third)
    assert answered.state.awaits_slot
    going, third = settled(answered, third)
    assert not going.state.awaits_slot and third.stage == "queued"


def test_agents_that_wait_for_answers_cannot_fill_the_memory():
    waiting = [piece(number, ASKING) for number in range(4)]
    assert stages(settled(*waiting, piece(4), most_alive=4))[-1] == "queued"
    assert stages(settled(*waiting, piece(4), most_alive=5))[-1] == "prepare"


def test_the_number_of_agents_follows_the_memory(monkeypatch):
    for gigabytes, agents in ((2, 2), (8, 6), (32, 30)):
        monkeypatch.setattr(capacity, "memory", lambda size=gigabytes: size * 10**9)
        assert capacity.agents() == agents


def test_the_machine_may_sleep_while_only_a_person_can_move_anything():
    asking = piece(0, ASKING)
    assert not must_stay_awake([asking, piece(1)])
    assert must_stay_awake([replace(asking, state=Running("prompt"))])
    assert must_stay_awake([piece(0, Parked(50, "limit"))])
