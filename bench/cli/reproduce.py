from bench.cli.invocation import Invocation
from bench.jobs.reproduce import reproduce_tables


def main(invocation: Invocation) -> int:
    return invocation.each(lambda config, composer: reproduce_tables(config, composer, show=True))
