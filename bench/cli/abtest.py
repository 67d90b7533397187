from bench.cli.invocation import Invocation
from bench.jobs.abtest import analyse_log


def main(invocation: Invocation) -> int:
    return invocation.each(analyse_log)
