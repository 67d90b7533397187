from bench.api.abtest import analyse_log
from bench.cli.invocation import Invocation


def main(invocation: Invocation) -> int:
    return invocation.each(analyse_log)
