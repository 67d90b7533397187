from bench.cli.invocation import Invocation
from bench.jobs.report import build_report


def main(invocation: Invocation) -> int:
    return invocation.each(build_report)
