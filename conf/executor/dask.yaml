# Several fits at once, on a local cluster or your own
name: dask
address: null  # your scheduler, as in tcp://host:8786; null starts a cluster on loopback
workers: null  # of the local cluster; null is one for each core
