"""MkDocs hooks that bring the README, the headers and the examples into the site."""

import re
from pathlib import Path

import c_reference
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).resolve().parents[2]
HEADERS = sorted((ROOT / "include/weft").glob("*.h"))
LANGUAGES = {".c": "c", ".h": "c", ".cu": "cuda", ".f90": "fortran", ".py": "python"}
EXAMPLES = sorted(path for path in (ROOT / "examples").iterdir() if path.suffix in LANGUAGES)
TOP_PAGES = {"index.md": "README.md", "CHANGELOG.md": "", "CONTRIBUTING.md": ""}
PYTHON_REFERENCE = "# Python reference\n\n::: weft\n"
# Code is up to 100 columns wide.
STYLE = ".md-grid { max-width: 76rem } .md-typeset pre > code { font-size: 0.6rem }"


def on_config(config: MkDocsConfig) -> None:
    for section in config.nav:
        if "C reference" in section:
            section["C reference"] = [{path.name: f"c/{path.name}.md"} for path in HEADERS]
        if "Examples" in section:
            section["Examples"] = [{path.name: f"examples/{path.name}.md"} for path in EXAMPLES]


def on_files(files: Files, config: MkDocsConfig) -> None:
    pages = {page: (ROOT / (source or page)).read_text() for page, source in TOP_PAGES.items()}
    pages |= {"python-reference.md": PYTHON_REFERENCE, "width.css": STYLE}
    for path in HEADERS:
        pages[f"c/{path.name}.md"] = c_reference.page(path.name, path.read_text())
    for path in EXAMPLES:
        code = f"```{LANGUAGES[path.suffix]}\n{path.read_text()}```"
        pages[f"examples/{path.name}.md"] = f"# {path.name}\n\n{code}\n"
    for name, text in pages.items():
        files.append(File.generated(config, name, content=text))


def target_in_site(link: re.Match[str]) -> str:
    """The pages' links are written for the repository's own tree."""
    path = link[1].removeprefix("../").removeprefix("docs/").rstrip("/")
    path = {"examples": "examples/poisson.c", "include/weft": "include/weft/weft.h"}.get(path, path)
    if path.startswith(("include/", "examples/")):
        path = path.replace("include/weft", "c") + ".md"
    return "](" + path.replace("README.md", "index.md")


def on_page_markdown(markdown: str, page: Page, **_others: object) -> str:
    if "/" in page.file.src_uri:
        return markdown
    return re.sub(r"\]\(([\w./-]+)(?=[#)])", target_in_site, markdown)
