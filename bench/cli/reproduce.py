from bench.api.reproduce import reproduce_tables
from bench.cli.invocation import Invocation


def main(invocation: Invocation) -> int:
    return invocation.each(lambda config, composer: reproduce_tables(config, composer, show=True))
