site_name: recsys-bench
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
hooks: [docs/site_files.py]
use_directory_urls: false  # so that the site also opens from a folder
markdown_extensions: [tables, pymdownx.superfences, {toc: {permalink: true}}]
validation:
  absolute_links: warn
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn
not_in_nav: |
  /results/reference/**
nav:
  - Start: README.md
  - Tutorials:
      - docs/tutorials/is-my-model-better.md
      - docs/tutorials/from-a-log-to-a-decision.md
      - docs/tutorials/do-the-numbers-hold.md
  - Guides:
      - docs/basics.md
      - docs/data.md
      - docs/protocols.md
      - docs/algorithms.md
      - docs/metrics.md
      - docs/statistics.md
      - docs/writing-a-paper.md
      - docs/reproducing.md
      - docs/features.md
      - docs/logs.md
      - docs/biased-logs.md
      - docs/abtest.md
      - docs/report.md
      - docs/mlflow.md
      - docs/python.md
      - docs/plugins.md
      - docs/clusters.md
  - Reference:
      - docs/reference/commands.md
      - docs/reference/choices.md
      - docs/reference/algorithms.md
      - docs/reference/python.md
      - docs/reference/columns.md
  - Findings:
      - docs/papers.md
      - results/reference/README.md
      - docs/performance.md
  - The project:
      - CHANGELOG.md
      - docs/architecture.md
      - docs/contributing.md
