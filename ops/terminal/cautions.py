"""Telling a person what they should know as work starts."""

from collections.abc import Sequence
from pathlib import Path

from devplane.actors.shared.views.cautions import cautions
from devplane.ops import home, output
from devplane.schemas.work.record import Work


def tell_cautions(
    item: Work, is_chosen: bool, more: Sequence[str] = (), is_dispatched: bool = False
) -> None:
    for warning in (*cautions(item, Path.cwd(), home.layout(), is_chosen, is_dispatched), *more):
        output.warn(warning)
