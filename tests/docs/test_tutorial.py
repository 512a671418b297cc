"""docs/tutorial.md, typed into one shell, with a script in place of the reader's agent."""

import os
import re

import pytest

from support.machine import DEVPLANE, ROOT
from support.selection import needs

FENCE = re.compile(r"^```(sh|text)\n(.*?)^```$", re.M | re.S)
TUTORIAL = FENCE.findall((ROOT / "docs/tutorial.md").read_text("utf-8"))
VARYING = re.compile(r"Since [^,\n]*: |\b(w-)?[0-9a-f]{8,10}\b|\d\d:\d\d|(under )?\b\d+[ms]\b")
END_OF_BLOCK = "--- end of block ---"
# tests/ops/test_install.py installs it for real.
INSTALL = "pipx install .\n"
# What the reader does in between. Of all the commands, only the night is said to exit 1.
READER = {
    "AGENT=claude": "AGENT=script",
    "devplane trust .": "devplane trust . --yes",
    "--land --wait": "--land --wait && exit 9 || test $? = 1",
    "devplane report\n": "devplane report | tee ../report\n"
    "ID=$(grep -om1 'w-[0-9a-f]*' ../report)\n",
    " ID": " $ID",
}
AGENT = r"""case "$PROMPT" in
*"Add discount"*)
    printf 'def discount(total, percent):\n    return total * (100 - percent) / 100\n' > discount.py
    sed 's/shipping/discount/g; s/Shipping/Discount/; s/(45), 5/(50, 10), 45/' \
        test_shipping.py > test_discount.py ;;
*"Describe discount"*)
    test -f discount.py && echo 'discount(50, 10) is 45.' > README.md ;;
*"Make shipping"*)
    sed -i.old 's/>= 50/>= 40/; s/(45), 5/(45), 0/' shipping.py test_shipping.py; rm ./*.old ;;
esac"""


def typed(block):
    for written, done in READER.items():
        block = block.replace(written, done)
    return f"{block}echo '{END_OF_BLOCK}'\n"


def steady(output):
    """Its lines, without what differs from one night to the next."""
    return [" ".join(line.split()) for line in VARYING.sub("", output).splitlines() if line.strip()]


@pytest.mark.wide
def test_the_commands_lead_to_what_the_page_shows(machine):
    needs("bwrap", "make")
    machine.script([{"run": AGENT}])
    blocks = [text for kind, text in TUTORIAL if kind == "sh" and text != INSTALL]
    path = os.pathsep.join([machine.env["PATH"], str(DEVPLANE.parent)])
    script = "".join(map(typed, blocks))

    done = machine.run("bash", "-eo", "pipefail", "-c", script, cwd=machine.top, env={"PATH": path})

    printed = dict(zip(blocks, done.stdout.split(END_OF_BLOCK)[:-1], strict=True))
    shown = [
        (TUTORIAL[n - 1][1], text) for n, (kind, text) in enumerate(TUTORIAL) if kind == "text"
    ]
    assert len(shown) == 3
    for block, text in shown:
        assert steady(printed[block])[-len(steady(text)) :] == steady(text)
    machine.run("make", "test", cwd=machine.top / "shop")
    assert not machine.git("status", "--porcelain", cwd=machine.top / "shop")


def test_the_readme_shows_the_report_of_that_night():
    readme = FENCE.findall((ROOT / "README.md").read_text("utf-8"))
    assert next(each for each in readme if each[0] == "text") in TUTORIAL
