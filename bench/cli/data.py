from bench.cli.invocation import Invocation
from bench.jobs.data import describe_data


def main(invocation: Invocation) -> int:
    return invocation.each(describe_data)
