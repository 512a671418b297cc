"""Which part of a pull request's body is replaced."""

from hypothesis import given
from hypothesis import strategies as st

from devplane.actors.github.description import DIVIDER, around, fingerprint, fitted

OLD, NEW = "# Title\n\n**Verified.** a\n\n## Attempts\n", "# Title\n\n**Verified.** b\n"
TEXT = st.text("# a\né", max_size=12)


@given(TEXT, TEXT)
def test_text_on_either_side_stays_where_it_is(above, below):
    assert around(above + OLD + below, [fingerprint(OLD), fingerprint(NEW)]) == (above, below)


def test_a_body_that_github_has_trimmed_is_still_ours():
    assert around(OLD.strip().replace("\n", "\r\n"), [fingerprint(OLD)]) == ("", "")
    assert around(" \n", []) == ("", "")


def test_an_edited_or_unknown_certificate_stays_above_the_next():
    edited = OLD.replace("a\n", "a, but see below\n")
    assert around(edited, [fingerprint(OLD)]) == (edited.rstrip() + DIVIDER, "")
    assert around(OLD, []) == (OLD.rstrip() + DIVIDER, "")


def test_the_certificate_gives_way_to_a_long_text_and_is_found_again():
    theirs = "x" * 64_000 + "\n"
    ours = fitted(OLD * 500, "id", len(theirs))
    assert len(theirs + ours) <= 65_536 and "work export id" in ours
    assert around(theirs + ours, [fingerprint(ours)]) == (theirs, "")
