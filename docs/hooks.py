"""MkDocs hooks that let the same Markdown be read in the repository and on the site."""

import logging
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

DOCS = Path(__file__).resolve().parent
ROOT = DOCS.parent

# The pages that lie outside this folder, by their names on the site.
OUTSIDE = {
    "index.md": ROOT / "README.md",
    "examples.md": ROOT / "examples" / "README.md",
    "contributing.md": ROOT / "CONTRIBUTING.md",
    "changelog.md": ROOT / "CHANGELOG.md",
}
NAMES = {path: name for name, path in OUTSIDE.items()}
RELATIVE_LINK = re.compile(r"\[([^][]+)\]\(([\w./-]+)(#[\w-]+)?\)")


def on_files(files: Files, *, config: MkDocsConfig) -> Files:
    for name, path in OUTSIDE.items():
        files.append(File.generated(config, name, abs_src_path=str(path)))
    return files


def on_page_markdown(markdown: str, *, page: Page, **_: object) -> str:
    """Point links at the site's pages. One to a source file, which the site lacks, becomes text."""
    name = page.file.src_uri
    folder = OUTSIDE.get(name, DOCS / name).parent

    def rewrite(link: re.Match[str]) -> str:
        text, target, anchor = link[1], (folder / link[2]).resolve(), link[3] or ""
        if target in NAMES or target.parent == DOCS:
            return f"[{text}]({NAMES.get(target, target.name)}{anchor})"
        if not target.exists():
            logging.getLogger("mkdocs").warning("%s links to %s, which is missing", name, link[2])
        return text

    # GitHub needs a bar in a table's code escaped, and MkDocs would show the backslash.
    return RELATIVE_LINK.sub(rewrite, markdown).replace("\\|", "|")
