import re
import subprocess
import sys

from harness.command import COMMAND, ROOT, lowering

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_operators_page_is_current():
    generated = subprocess.check_output([sys.executable, ROOT / "scripts" / "operators_page.py", COMMAND], text=True)
    assert (ROOT / "docs" / "operators.md").read_text() == generated


def test_links_lead_to_files():
    prose = {page: re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL) for page in PAGES}
    links = [(page, link) for page, text in prose.items() for link in re.findall(r"\]\((?!http)([^)#]+)", text)]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_the_manual_names_only_options_that_exist():
    known = "".join(lowering(command, "--help").stdout for command in ("convert", "inspect"))
    manual = "".join((ROOT / "docs" / f"{name}.md").read_text() for name in ("converting", "quantizing", "targets"))
    named = set(re.findall(r"--[a-z][a-z-]+", manual))
    assert named
    assert named <= set(re.findall(r"--[a-z][a-z-]+", known))
