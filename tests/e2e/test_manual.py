"""The man page and the shell completion say what --help says."""

import re

import pytest
from harness import clwitness, run


def subcommands():
    listing = re.split(r"subcommands:", clwitness("--help").stdout, flags=re.I)[1]
    names = re.findall(r"^  (\w+) ", listing.split("\n\n")[0], re.M)
    assert "generate" in names
    return names


def long_options(subcommand):
    usage = clwitness(subcommand, "--help").stdout
    return set(re.findall(r"^ {2,6}(?:-\w, *)?(--[\w-]+)", usage, re.M))


def test_man_page_renders_every_subcommand_and_option():
    source = clwitness("generate", "man").stdout
    # Not man, which a minimised Ubuntu replaces with a notice.
    page = run("groff", "-man", "-wall", "-Tascii", "-P-cbou", "-rLL=200n", input=source)
    assert page.stderr == ""
    parts = re.split(r"^   (\w+)$", page.stdout, flags=re.M)
    sections = dict(zip(parts[1::2], parts[2::2]))
    assert list(sections) == subcommands()
    for name, text in sections.items():
        assert set(re.findall(r"--[\w-]+", text)) >= long_options(name) - {"--help"}


def complete(*words):
    script = clwitness("generate", "bash").stdout
    script += 'COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _clwitness; echo "${COMPREPLY[@]}"'
    result = run("bash", "-c", script, "bash", "clwitness", *words)
    assert result.stderr == ""
    return result.stdout.split()


def test_completion_offers_every_subcommand_and_option():
    assert set(complete("")) >= set(subcommands())
    for name in subcommands():
        assert set(complete(name, "--")) >= long_options(name)


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        (["ch"], {"check"}),
        (["check", "--format", ""], {"text", "json", "html", "junit"}),
        (["check", "--fail-on", "s"], {"suspect"}),
        (["export", "--format", "=", "p"], {"perfetto"}),
        (["export", "--format", "="], {"perfetto", "csv", "jsonl"}),
        (["run", "--attach", ""], {"auto", "layer", "icd", "replace"}),
        (["generate", ""], {"man", "bash", "columns"}),
        (["run", "--", "compge"], {"compgen"}),
        # No offer leaves the shell to complete a file name.
        (["check", ""], set()),
        (["report", "-o", ""], set()),
        (["run", "--", "program", "--"], set()),
    ],
)
def test_completion(words, offered):
    assert set(complete(*words)) == offered
