"""The gates that a configuration declares, by name."""

from devplane.schemas import config as model
from devplane.schemas.work.terms import Gate


def gates_of(gates: model.Gates) -> dict[str, Gate]:
    named = {
        name: Gate(gate.run, gates.timeout if gate.timeout is None else gate.timeout, gate.expect)
        for name, gate in gates.named.items()
    }
    check = Gate(gates.check, gates.timeout, report=gates.report or "")
    return named | ({"check": check} if gates.check else {})
