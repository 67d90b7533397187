force: false   # train again, even if a finished fit exists
device: cpu    # cpu or cuda, for the models that take one
threads: null  # how many each fit gets; null is the number of cores, up to 8
dry_run: false # only say what would be downloaded, reused and trained
