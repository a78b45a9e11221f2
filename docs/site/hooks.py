"""The manual links to lessons, model cards and the changelog, so the site carries copies."""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[2]
LINK_OUT_OF_DOCS = re.compile(r"\]\(\.\./([^)#]+)")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    manual = "".join(page.content_string for page in files.documentation_pages())
    for path in sorted(set(LINK_OUT_OF_DOCS.findall(manual))):
        files.append(File.generated(config, path, abs_src_path=str(ROOT / path)))
    return files


def on_page_markdown(markdown: str, **_: object) -> str:
    return LINK_OUT_OF_DOCS.sub(r"](\1", markdown)
