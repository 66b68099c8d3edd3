"""The code blocks of the README and the manual run. docs/contributing.md has the rules."""

import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
FENCE = re.compile(
    r"^(?:[ ]*<!-- (?P<note>[^\n]*?) -->\s*\n)?"
    r"(?P<indent>[ ]*)(?P<fence>`{3,})(?P<language>\w*)\n(?P<code>.*?)^(?P=indent)(?P=fence)$",
    re.MULTILINE | re.DOTALL,
)
RUNNER = """
import ast, subprocess, sys
page, blocks, names = sys.argv[1], ast.literal_eval(sys.argv[2]), {"__name__": "__main__"}
del sys.argv[1:]
for language, line, code in blocks:
    if language == "bash":
        subprocess.run(["bash", "-euo", "pipefail", "-c", code], check=True)
    else:
        exec(compile("\\n" * line + code, page, "exec"), names)
"""


class Block(NamedTuple):
    language: str
    line: int
    code: str
    tiers: frozenset


def blocks_of(text):
    """The blocks of a page that should run."""
    for match in FENCE.finditer(text):
        note, language = match["note"] or "", match["language"]
        if not re.fullmatch(r"|run|needs: [\w, ]+|not run: .+", note):
            raise ValueError(f"the note {note!r} should be `run`, `needs: TIER` or `not run: WHY`")
        if not note.startswith("not run") and (language == "python" or note == "run"):
            tiers = re.findall(r"\w+", note)[1:]
            code = re.sub(f"(?m)^{match['indent']}", "", match["code"])
            yield Block(language, text.count("\n", 0, match.start("code")), code, frozenset(tiers))


def runs():
    """For each page, its plain blocks; and for each tier that it names, those with that tier's."""
    for page in PAGES:
        blocks = list(blocks_of(page.read_text()))
        for tiers in sorted({block.tiers for block in blocks}, key=sorted):
            last = max(n for n, block in enumerate(blocks) if block.tiers == tiers)
            chosen = [block[:3] for block in blocks[: last + 1] if block.tiers <= tiers]
            marks = [getattr(pytest.mark, tier) for tier in tiers]
            yield pytest.param(page, chosen, marks=marks, id="-".join([page.name, *sorted(tiers)]))


@pytest.mark.parametrize(("page", "blocks"), list(runs()))
def test_a_pages_code_runs(page, blocks, tmp_path):
    (tmp_path / "scripts").symlink_to(ROOT / "scripts")
    command = [sys.executable, "-c", RUNNER, page, repr(blocks)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]


def test_the_notes_choose_the_blocks():
    page = (
        "```python\na\n```\n```bash\nb\n```\n<!-- run -->\n```bash\nc\n```\n"
        "<!-- not run: it moves an arm -->\n```python\nd\n```\n"
        "- item\n  <!-- needs: gazebo, train -->\n\n  ```python\n  e\n  ```\n"
        "````markdown\n```python\nf\n```\n````\n"
    )
    assert [(block.code, block.line, block.tiers) for block in blocks_of(page)] == [
        ("a\n", 1, set()),
        ("c\n", 8, set()),
        ("e\n", 18, {"gazebo", "train"}),
    ]
    with pytest.raises(ValueError, match="not run: WHY"):
        list(blocks_of("<!-- not run -->\n```python\na\n```\n"))


@pytest.mark.parametrize("page", PAGES + sorted(ROOT.glob("examples/*/*.md")), ids=lambda p: p.stem)
def test_a_pages_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", FENCE.sub("", page.read_text())):
        linked = page.parent / target if target else page
        assert linked.exists(), f"{page} links to {target}"
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]


def test_the_reference_names_every_argument_and_every_configuration_key():
    from armgym.tasks.cube import CubeConfig, CubeOptions
    from armgym.tasks.reach import ReachConfig, ReachOptions

    named = set(re.findall(r"`(\w+)`", (ROOT / "docs/envs.md").read_text()))
    assert {*ReachOptions.model_fields, *ReachConfig.model_fields} <= named
    named |= set(re.findall(r"`(\w+)`", (ROOT / "docs/contact.md").read_text()))
    assert {*CubeOptions.model_fields, *CubeConfig.model_fields} <= named
