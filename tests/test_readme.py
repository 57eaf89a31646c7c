import re
from pathlib import Path

from rooms import WEST_CHAIR

REPOSITORY_DIRECTORY = Path(__file__).parents[1]


def test_python_example_finds_the_chair(room):
    [code] = re.findall(r"```python\n(.*?)```", (REPOSITORY_DIRECTORY / "README.md").read_text(), re.DOTALL)
    namespace = {}
    exec(code, namespace)
    points = namespace["points"]
    assert room.compute_box_iou([points.min(0), points.max(0)], WEST_CHAIR) > 0.7


def list_anchors(page_path):
    headings = re.findall(r"^#+ (.*)", page_path.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def is_valid_link(page_path, link):
    relative_path, _, anchor = link.partition("#")
    target_path = page_path.parent / relative_path if relative_path else page_path
    return target_path.exists() and (not anchor or anchor in list_anchors(target_path))


def test_relative_links_in_the_manual_resolve():
    page_paths = [*REPOSITORY_DIRECTORY.glob("*.md"), *REPOSITORY_DIRECTORY.glob("docs/*.md")]
    links = [(path, link) for path in page_paths for link in re.findall(r"\]\((?!http)(.*?)\)", path.read_text())]
    assert links
    assert [(path.name, link) for path, link in links if not is_valid_link(path, link)] == []
