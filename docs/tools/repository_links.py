"""An MkDocs hook. Pages link to files outside docs/ by `../`, which works in a checkout.

For the site, each such file gets a page that shows it, and each such folder one that lists it.
"""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

REPOSITORY = Path(__file__).parents[2]
LINK = re.compile(r"\]\(\.\./([^)#]+?)/?(?:#[^)]*)?\)")


def on_files(files: Files, config: MkDocsConfig) -> None:
    """A target that does not exist gets no page, so a strict build fails on its link."""
    pages = files.documentation_pages()
    for name in {name for page in pages for name in LINK.findall(page.content_string)}:
        if (path := REPOSITORY / name).exists():
            content = f"# {name}\n\n{_shown(path)}"
            files.append(File.generated(config, f"repository/{name}.md", content=content))


def on_page_markdown(markdown: str, **_: object) -> str:
    return LINK.sub(r"](repository/\1.md)", markdown)


def _shown(path: Path) -> str:
    if path.is_dir():
        return "".join(f"- `{entry.name}`\n" for entry in sorted(path.glob("[!._]*")))
    return f"````{path.suffix.removeprefix('.')}\n{path.read_text('utf-8')}````\n"
