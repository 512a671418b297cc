"""What the log keeps of a call."""

from devplane.hookclient.engine.model import Call
from devplane.hookclient.record import subject_of


def test_the_body_of_a_very_long_here_document_is_left_out():
    command = "cat > a <<EOF\n" + "private words\n" * 50_000 + "EOF"
    assert subject_of(Call("Bash", {"command": command})) == "cat > a <<EOF\n…"
