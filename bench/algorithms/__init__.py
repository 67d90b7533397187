"""One adapter for each algorithm. An adapter only fits and scores; see `protocol`."""
