"""Write docs/metrics.md from the registry. `make docs` runs this."""

from pathlib import Path

from jinja2 import Template

from bench.metrics.conventions import BY_NAME
from bench.metrics.registry import CONVENTION_SOURCES, all_metrics

PAGE = Path(__file__).with_name("metrics.md")


def metrics_page() -> str:
    """The text that the page should have."""
    template = Template(PAGE.with_suffix(".md.jinja").read_text(), trim_blocks=True, keep_trailing_newline=True)
    return template.render(metrics=all_metrics().values(), conventions=BY_NAME, sources=CONVENTION_SOURCES)


if __name__ == "__main__":
    PAGE.write_text(metrics_page())
