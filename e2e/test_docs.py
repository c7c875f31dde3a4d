"""The manual's examples and links. requester/test_guides.py runs the examples that need a cluster."""

import re
import shlex
import shutil

import pytest

from .harness.manual import IN_A_CLUSTER, OFFLINE, PAGES, ROOT, WITH_KEY_STORES, misprint, pages_with

MARKDOWN = sorted(
    page
    for where in ("*.md", "docs/*.md", "*/README.md", "testdata/*/README.md")
    for page in ROOT.glob(where)
    if not page.parent.name.startswith(".")
)
BLOCK = re.compile(r"^ *```(.*)\n((?:.*\n)*?) *```$", re.M)


def blocks(kind):
    return [body for page in PAGES for fence, body in BLOCK.findall(page.read_text()) if fence == kind]


def prose(page):
    return BLOCK.sub("", page.read_text())


def links(page):
    """Each relative link's file, and its anchor or ""."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", pages_with(OFFLINE), ids=lambda page: page.name)
def test_the_examples_print_what_the_page_says(page, binary, tmp_path):
    if page.name == "external-ca.md":
        shutil.copytree(ROOT / "testdata/kubeadm/csrs", tmp_path / "cp-1")
    wrong = misprint(page.read_text(), OFFLINE, binary, tmp_path)
    assert not wrong, wrong


def test_the_commands_that_are_not_run_have_only_real_flags(csrkit):
    commands = re.findall(r"(?<![\w/=])csrkit (?!- )([^|>\n]*)", "".join(blocks("sh")).replace("\\\n", ""))
    assert commands
    for command in commands:
        # The arguments before --help are parsed, and nothing is done.
        csrkit(*shlex.split(command), "--help")


def test_the_policies_load(csrkit, tmp_path):
    policies = [text for text in blocks("yaml") if not text.startswith("volumes:")]
    assert policies
    policy = tmp_path / "policy.yaml"
    for text in policies:
        policy.write_text(text)
        # A List's requests to other signers are passed over.
        csrkit("check", ROOT / "examples/cluster-list.yaml", "--policy", policy)


def test_no_example_is_left_out_by_a_misspelt_fence():
    kinds = {fence for page in PAGES for fence, _ in BLOCK.findall(page.read_text())}
    assert kinds == {OFFLINE, IN_A_CLUSTER, WITH_KEY_STORES, "sh", "yaml"}


@pytest.mark.parametrize("page", MARKDOWN, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_to_a_file_and_a_heading(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target), target


def test_the_readme_links_to_every_page_of_the_manual():
    readme = ROOT / "README.md"
    manual = {*PAGES, *ROOT.glob("*.md"), *ROOT.glob("bindings-*/README.md")} - {readme}
    assert manual - {target for target, _ in links(readme)} == set()
