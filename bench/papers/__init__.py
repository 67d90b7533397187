"""The tables of arXiv:2312.16015: printed values, tolerances, errata and verdicts."""
