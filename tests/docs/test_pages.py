"""What the pages tell a reader to type, paste or follow exists."""

import functools
import itertools
import re
import shlex
from collections import Counter
from urllib.parse import unquote, urlsplit

import click
import pytest
from markdown_it import MarkdownIt

from devplane.ops.bootstrap import PACKAGES
from devplane.ops.cli import VERBS, devplane
from support.examples import require_valid_toml
from support.machine import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NAMES = {verb for section in VERBS.values() for verb in section}
SHELLS = ("sh", "bash", "zsh", "fish", "")

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@functools.cache
def blocks(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def inline(page, *types):
    return [each for block in blocks(page) for each in block.children or () if each.type in types]


def fences(page, *languages):
    return [e.content for e in blocks(page) if e.type == "fence" and e.info.strip() in languages]


def invocations(line):
    """The arguments of each `devplane` that a shell line runs."""
    if not re.search(r"(^|[ (])devplane( |$)", line):
        return
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    for _, words in itertools.groupby(lexer, lambda word: bool(re.fullmatch("[();<>|&]+", word))):
        program, *arguments = list(itertools.dropwhile(lambda word: "=" in word, words)) or [""]
        if program == "devplane":
            yield arguments


def check(words, is_whole):
    """Raises click's own error. A mention in a sentence may stop short, and runs nothing."""
    context = click.Context(devplane, help_option_names=["-h", "--help"])
    words = words[: words.index("--")] if "--" in words else words
    while isinstance(group := context.command, click.Group):
        if not words or words[0] in ("-h", "--help", "--version", "COMMAND", "VERB"):
            return
        if group is devplane and words[0].startswith("-"):
            words = ["ls", *words]
        elif group.name == "brief" and words[0] not in group.commands:
            words = ["show", *words]
        name, command, words = group.resolve_command(context, words)
        context = click.Context(command, context, name)
    try:
        _, extra, _ = context.command.make_parser(context).parse_args(list(words))
    except click.BadOptionUsage:
        if is_whole:
            raise
    else:
        if extra and is_whole:
            raise click.UsageError(f"{extra} is left over")


def is_short_form(words):
    """As in `work verify --base-tests`, where the text leaves the program's name out."""
    if len(words) < 2 or words[0] not in NAMES:
        return False
    is_group = isinstance(devplane.get_command(click.Context(devplane), words[0]), click.Group)
    return words[1].startswith("--") or (is_group and words[1].isalpha())


@every_page
def test_each_command_line_parses(page):
    scripts = [text.replace("\\\n", " ") for text in fences(page, *SHELLS)]
    lines = [line for text in scripts for line in text.split("\n")]
    spans = [each.content for each in inline(page, "code_inline")]
    found = [(words, True) for line in lines for words in invocations(line)]
    found += [(words, False) for span in spans for words in invocations(span)]
    found += [(span.split(), False) for span in spans if is_short_form(span.split())]
    for words, is_whole in found:
        try:
            check([each if is_whole else each.strip("[]") for each in words], is_whole)
        except click.UsageError as error:
            pytest.fail(f"devplane {shlex.join(words)}: {error.format_message()}")


@pytest.mark.parametrize(
    "line",
    [
        "devplane wrok list",
        "git merge a && devplane work finnish ID  # tidy",
        "A=1 devplane work start x --wiat | cat",
        "devplane audit --since",
        "devplane work start fix it",
    ],
)
def test_a_wrong_command_line_would_be_caught(line):
    [words] = invocations(line)
    with pytest.raises(click.UsageError):
        check(words, is_whole=True)


@every_page
def test_each_toml_example_passes_check(page, tmp_path):
    for text in fences(page, "toml"):
        require_valid_toml(text, tmp_path)


def anchors(page):
    """As GitHub makes them."""
    seen = Counter()
    for opening, title in itertools.pairwise(blocks(page)):
        if opening.type == "heading_open":
            text = "".join(each.content for each in title.children)
            slug = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
            yield f"{slug}-{seen[slug]}" if seen[slug] else slug
            seen[slug] += 1


@every_page
def test_each_relative_link_resolves(page):
    for token in inline(page, "link_open", "image"):
        link = urlsplit(token.attrs.get("href") or token.attrs["src"])
        if not link.scheme:
            target = (page.parent / unquote(link.path)).resolve() if link.path else page
            assert target.exists(), link.geturl()
            assert not link.fragment or unquote(link.fragment) in anchors(target), link.geturl()


def test_each_path_in_the_map_of_the_source_exists():
    page = ROOT / "docs/architecture.md"
    named = [each.content for each in inline(page, "code_inline") if each.content.endswith(".py")]
    files = [str(path) for name in (*PACKAGES, "tests") for path in (ROOT / name).rglob("*.py")]
    missing = [n for n in named if " " not in n and not any(f.endswith(f"/{n}") for f in files)]
    assert named and not missing


def test_the_map_of_the_source_has_every_package():
    [drawn] = [each for each in fences(ROOT / "docs/architecture.md", "") if "\nschemas/ " in each]
    folders = [path.parent for name in PACKAGES for path in (ROOT / name).rglob("__init__.py")]
    assert not [each for each in folders if not re.search(rf"\b{each.name}/", drawn)]


def test_the_readme_links_every_page():
    linked = {token.attrs["href"] for token in inline(ROOT / "README.md", "link_open")}
    assert {str(page.relative_to(ROOT)) for page in PAGES[1:]} <= linked
