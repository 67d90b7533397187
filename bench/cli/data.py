from bench.api.data import describe_data
from bench.cli.invocation import Invocation


def main(invocation: Invocation) -> int:
    return invocation.each(describe_data)
