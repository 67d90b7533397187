"""Imported by a process that forks for each fit, so that the forks find our code and numba's compiler loaded."""

import numpy as np
import tqdm  # noqa: F401

import bench.fitting.apart
import bench.fitting.fit_task  # noqa: F401
from bench.data.grouping import group_rows

group_rows(np.zeros(1, dtype=np.int32), 1)
