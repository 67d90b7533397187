# Each user's own most frequent items: the floor where items come again
_target_: bench.algorithms.personal_popularity:PersonalPopularity
