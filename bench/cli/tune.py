from bench.api.sweeps import attempt
from bench.api.tune import plan_tuning
from bench.cli.invocation import Invocation


def main(invocation: Invocation) -> int:
    jobs = [plan_tuning(config, invocation.composer) for config in invocation.configs]
    return invocation.show([attempt(job) for job in jobs])
