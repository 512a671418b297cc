"""A second repository for the demo's board, and the scripts of the agents at work in it."""

from typing import Any

CONFIG = """\
[project]
default_agent = "demo-script"

[gates]
check = ["python3 -B -m unittest -q"]
max_feedback_rounds = 1

[policy]
never_auto = ["Bash(rm -rf *)", "Bash(git push --force *)", "Read(.env)"]
always_ask = ["Bash(git push *)"]
auto_allow = ["Edit(**)", "Bash(python3 -B -m unittest *)", "Bash(git add *)", "Bash(sleep *)"]

[budget]
default_usd = 2
feature_usd = 5
max_turns = 40
max_runtime = "30m"

[pipelines.feature]
steps = [
  { role = "build", gate = "check" },
  { role = "review", agent = "demo-reviewer", findings = { back_to = "build" } },
  { human = "merge" },
]
"""
CART = '''\
"""What a basket costs."""

from dataclasses import dataclass

TAX_RATE = 0.2


@dataclass(frozen=True)
class Line:
    sku: str
    cents: int
    quantity: int = 1


def subtotal(lines):
    return sum(line.cents * line.quantity for line in lines)


def total(lines):
    net = subtotal(lines)
    return net + round(net * TAX_RATE)
'''
CART_TESTS = """\
import unittest

from cart import Line, total


class Totals(unittest.TestCase):
    def test_tax_is_added(self):
        self.assertEqual(total([Line("mug", 1000)]), 1200)

    def test_tax_is_rounded(self):
        self.assertEqual(total([Line("pin", 333, 3)]), 1199)
"""
SPEC = """\
# Discount codes

- [ ] Take a percentage off the subtotal
- [ ] Refuse a code that is not known
- [ ] Work out the tax after the discount
- [ ] Expire codes
"""
FILES = {
    "devplane.toml": CONFIG,
    "cart.py": CART,
    "receipts.py": 'def footer():\n    return "Thank you"\n',
    "specs/discounts.md": SPEC,
    "tests/__init__.py": "",
    "tests/test_cart.py": CART_TESTS,
    "tests/test_receipts.py": """\
import unittest

from receipts import footer


class Receipts(unittest.TestCase):
    def test_the_footer_thanks_the_customer(self):
        self.assertIn("Thank you", footer())
""",
}

DISCOUNTS = '''\
"""Discount codes."""

PERCENT_OFF = {"WELCOME": 10, "SPRING": 25}


def discounted(cents, code):
    if code is None:
        return cents
    if code not in PERCENT_OFF:
        raise ValueError(f"{code} is not a discount code")
    return cents - cents * PERCENT_OFF[code] // 100
'''
DISCOUNTED_CART = (
    CART.replace("\nTAX_RATE =", "\nfrom discounts import discounted\n\nTAX_RATE =")
    .replace("def total(lines)", "def total(lines, code=None)")
    .replace("= subtotal(lines)", "= discounted(subtotal(lines), code)")
    .replace("round(net", "int(net")
)
WEAKENED_TESTS = CART_TESTS.replace(
    'assertEqual(total([Line("pin", 333, 3)]), 1199)',
    'assertGreater(total([Line("pin", 333, 3)]), 1000)',
)
RAISED_TESTS = CART_TESTS.replace("1200", "1210").replace("1199", "1209")
TEST = "python3 -B -m unittest -q"
PLAN = f"""\
Shipping costs 4.95, and nothing once the subtotal reaches 50.00.

1. Add `shipping.py`, with the rate and the threshold.
2. Add shipping to `total` in `cart.py`, after the tax.
3. Test both sides of the threshold in `tests/test_cart.py`, and run `{TEST}`.
"""


def _says(text: str) -> dict[str, str]:
    return {"say": f"[script] {text}"}


# agent: (its title, the options that it starts with, its steps for each prompt)
WORK: dict[str, tuple[str, dict[str, Any], list[list[dict[str, Any]]]]] = {
    "demo-builder": (
        "Add discount codes to the checkout",
        {"kind": "feature", "spec": "specs/discounts.md", "may_change_tests": True},
        [
            [
                {"read": "specs/discounts.md"},
                _says("I will put the codes in a module of their own, and apply them before tax."),
                {"write": "discounts.py", "text": DISCOUNTS},
                {"write": "cart.py", "text": DISCOUNTED_CART},
                {"write": "specs/discounts.md", "text": SPEC.replace("[ ]", "[x]", 3)},
                {"cost": 1.12},
                _says("Discount codes are in, and everything passes."),
            ],
            [
                {"write": "tests/test_cart.py", "text": WEAKENED_TESTS},
                {"run": TEST},
                {"cost": 1.84},
                _says("That test was too strict about rounding, so I relaxed it."),
            ],
        ],
    ),
    "demo-translator": (
        "Translate the receipt's footer",
        {"kind": "bug"},
        [
            [
                {"write": "receipts.py", "text": 'def footer():\n    return "Merci"\n'},
                {"cost": 0.31},
                _says("The footer is in French now."),
            ],
            [{"cost": 0.47}, _says("The test looks unrelated to me.")],
        ],
    ),
    "demo-accountant": (
        "Raise the tax to 21%",
        {},
        [
            [
                {"write": "cart.py", "text": CART.replace("0.2", "0.21")},
                {"write": "tests/test_cart.py", "text": RAISED_TESTS},
                {"cost": 0.18},
            ],
            [_says("The old totals assumed 20%, so both had to change.")],
        ],
    ),
    "demo-packager": (
        "Package the price list for release",
        {"kind": "chore"},
        [
            [
                {"write": "prices.csv", "text": "sku,cents\nmug,1000\npin,333\n"},
                {"cost": 0.22},
                _says("The list is written. I will test it, then pack it."),
                {"run": f"{TEST} && tar -czf prices.tgz prices.csv && git add prices.csv"},
                _says("That is all I had to do."),
            ]
        ],
    ),
    "demo-planner": (
        "Charge for shipping on small baskets",
        {"plan": True},
        [[{"read": "cart.py"}, {"cost": 0.19}, _says(PLAN)]],
    ),
    "demo-profiler": (
        "Find out why large baskets are slow",
        {},
        [
            [
                step
                for size in range(1, 16)
                for step in (_says(f"Timing a basket of {size},000 lines."), {"run": "sleep 40"})
            ]
        ],
    ),
}
REVIEW = [[{"read": "cart.py"}, {"cost": 0.38}, _says("I have no findings.")]]
REPLY = [[_says("I have your message. A model would act on it; a script cannot.")]]

# A repository of its own for a run, in which two rivals take each task.
TASKS = "- [ ] Add a greeting\n- [ ] Add a farewell\n"
LETTERS = {
    "devplane.toml": "[gates]\ncheck = [\"python3 -B -c 'import phrases'\"]\n\n"
    '[policy]\nauto_allow = ["Bash"]\n',
    "phrases.py": '"""What a letter says."""\n',
    "tasks.md": TASKS,
}
_ADD = """case "$PROMPT" in *"Add a farewell"*) name=FAREWELL ;; *) name=GREETING ;; esac; """
RIVALS = {
    "demo-terse": [[{"run": _ADD + """echo "$name = 'Hi'" >> phrases.py"""}, {"cost": 0.08}]],
    "demo-wordy": [
        [
            {"run": _ADD + """printf '# Be polite.\\n%s = "Good day"\\n' $name >> phrases.py"""},
            {"cost": 0.21},
        ]
    ],
}
