from bench.api.report import build_report
from bench.cli.invocation import Invocation


def main(invocation: Invocation) -> int:
    return invocation.each(build_report)
