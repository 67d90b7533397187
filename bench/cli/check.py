from bench.api.contract import run_contract
from bench.cli.invocation import Invocation


def main(invocation: Invocation) -> int:
    return invocation.each(run_contract)
