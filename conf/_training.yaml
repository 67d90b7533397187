force: false   # train again, even if a finished fit exists
device: cpu    # or cuda, for the models that take one
threads: null  # for each fit; null is the number of cores, up to 8
dry_run: false # only say what would be downloaded, reused and trained
