"""The manual's links lead somewhere, and its options, variables and keys are the program's."""

import re

import pytest
from harness import DATA, ROOT, check, clwitness
from test_manual import long_options, subcommands

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("tests/*/README.md")]
MANUAL = "\n".join(page.read_text() for page in ROOT.glob("docs/*.md"))
CODE_BLOCK = re.compile(r"^```.*?^```", re.M | re.S)
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", CODE_BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@every_page
def test_links(page):
    links = re.findall(r"\]\((?!https?:)([^)]+)\)", CODE_BLOCK.sub("", page.read_text()))
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


@pytest.mark.parametrize("subcommand", subcommands())
def test_options(subcommand):
    options = long_options(subcommand)
    assert options - {"--help"} - set(re.findall(r"--[\w-]+", MANUAL)) == set()

    text = "\n".join(page.read_text() for page in PAGES)
    examples = re.findall(rf"clwitness {subcommand} (.*?)(?: -- |[`#|>]|$)", text, re.M)
    assert set(re.findall(r"(?<!\S)--[\w-]+", " ".join(examples))) - options == set()


def test_variables():
    sources = "".join(file.read_text() for file in ROOT.glob("layer/**/*.cpp"))
    read = set(re.findall(r'"(CLWITNESS_[A-Z_]+)"', sources))
    assert "CLWITNESS_OUTPUT" in read
    assert read - set(re.findall(r"CLWITNESS_\w+", MANUAL)) == set()
    assert set(re.findall(r"CLWITNESS_\w+", clwitness("--help").stdout)) - read == set()


def keys(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys, value.values()))
    return set().union(*map(keys, value)) if isinstance(value, list) else set()


def test_json_keys():
    printed = {key for key in keys(check(DATA / "nvidia-h100.clwt")) if key.islower()}
    assert printed - set(re.findall(r"\w+", " ".join(re.findall(r"`[^`\n]+`", MANUAL)))) == set()


def test_columns():
    assert clwitness("generate", "columns").stdout in (ROOT / "docs/exchange.md").read_text()
