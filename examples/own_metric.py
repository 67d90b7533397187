"""A metric of your own. Try: recsys-bench run metrics=examples/own_metric.py:first_is_hit"""


def first_is_hit(recommended, relevant):
    return recommended[0] in relevant
