"""Reading a provider's failure. The texts are model-labelled."""

from datetime import UTC, datetime

import pytest

from devplane.actors.driver import resets, troubles

NOW = datetime(2030, 1, 15, 12, tzinfo=UTC).timestamp()  # a Tuesday
HOUR = 3_600


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ("You're out of extra usage · resets 3am", "usage_limit"),
        ("5-hour limit reached ∙ resets 2pm", "usage_limit"),
        ("Weekly limit reached", "usage_limit"),
        ("You've hit your session limit", "usage_limit"),
        ("Credit balance is too low", "usage_limit"),
        ("API Error: 529 overloaded_error", "outage"),
        ('API Error: 500 {"type":"api_error"}', "outage"),
        ("API Error: Connection error.", "outage"),
        ("API Error: 401 OAuth token has expired", "signed_out"),
        ("Invalid API key · Please run /login", "signed_out"),
        ("Prompt is too long", "too_long"),
        ("API Error: 400 input length and max_tokens exceed context limit", "too_long"),
        ("API Error: The provider rejected the prompt as too long", "too_long"),
        ("API Error: 400 no such model", None),
    ],
)
def test_a_notice_counts_as_an_error_or_as_a_reply(said, cause):
    for found in (troubles.of_error(said, NOW), troubles.of_reply(said, NOW)):
        assert (found and found.cause) == cause


@pytest.mark.parametrize(
    "reply",
    [
        "I added a check for when the usage limit is reached.",
        "The server now answers with status 500 when it is overloaded.",
        "Prompt is too long for the form, so I wrapped it.",
    ],
)
def test_an_agent_may_write_about_these(reply):
    assert troubles.of_reply(reply, NOW) is None


@pytest.mark.parametrize(
    ("code", "data", "cause"),
    [
        (-32603, {"errorKind": "overloaded"}, "outage"),
        (-32603, {"errorKind": "authentication_failed"}, "signed_out"),
        (-32603, {"codexErrorInfo": "contextWindowExceeded"}, "too_long"),
        (-32603, {"codexErrorInfo": {"httpConnectionFailed": {"httpStatusCode": 503}}}, "outage"),
        (401, None, "signed_out"),
    ],
)
def test_fields_outrank_words(code, data, cause):
    assert troubles.of_error("about a rate limit", NOW, code, data).cause == cause


@pytest.mark.parametrize(
    "data", [{"resetsAt": "2030-01-15T14:00:00.000Z"}, {"rateLimit": {"resetsAt": NOW + 2 * HOUR}}]
)
def test_a_time_in_the_fields_outranks_one_in_the_words(data):
    assert troubles.of_error("try again in 5s", NOW, -32003, data).retry_at == NOW + 2 * HOUR


@pytest.mark.parametrize(
    ("said", "seconds"),
    [
        (f"limit reached|{NOW + 99:.0f}", 99),
        ("Try again in 2 hours and 5 minutes", 7_500),
        ("Your quota will reset after 1h2m3s.", 3_723),
        ("resets 3:30pm (UTC)", 3.5 * HOUR + 60),
        ("resets 3pm (Europe/Berlin)", 2 * HOUR + 60),
        ("resets 3am (America/Los_Angeles)", 23 * HOUR + 60),
        ("resets 6pm (Asia/Kolkata)", 0.5 * HOUR + 60),
        ("resets at 14:00 UTC+1", HOUR + 60),
        ("resets 9am EST", 2 * HOUR + 60),
        ("resets Jan 17, 12pm (UTC)", 48 * HOUR + 60),
        ("try again at Jan 16th, 2030 1:00 PM UTC", 25 * HOUR + 60),
        ("resets Thu 12am (UTC)", 36 * HOUR + 60),
        ("regain access on 2030-01-16 at 00:00 UTC", 12 * HOUR),
        ("resets 11:58am (UTC)", 60),  # just passed, and so not tomorrow's
        ("resets Mar 1 at 1am (UTC)", resets.LONGEST),
        ("resets 3pm (Nowhere/Land)", None),
        ("resets 25:00", None),
        ("no idea", None),
    ],
)
def test_when_a_limit_ends(said, seconds):
    assert resets.in_words(said, NOW) == (seconds and NOW + seconds)
