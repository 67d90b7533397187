"""A hook of MkDocs. The site has the repository's layout, so one relative link works there and in plain Markdown."""

from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, set_exclusions

_ROOT = Path(__file__).parent.parent
_SHOWN = (
    "README.md",
    "CHANGELOG.md",
    "CITATION.cff",
    "LICENSE",
    "conf/paper/*.*",
    "docs/**/*.md",
    "docs/images/*.*",
    "examples/*.*",
    "results/reference/**/*.*",
)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    of_the_theme = [file for file in files if file.src_dir != config.docs_dir]
    paths = [path.relative_to(_ROOT).as_posix() for pattern in _SHOWN for path in sorted(_ROOT.glob(pattern))]
    ours = Files([File(path, str(_ROOT), config.site_dir, config.use_directory_urls) for path in paths])
    set_exclusions(ours, config)
    return Files([*of_the_theme, *ours])
