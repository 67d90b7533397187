workspace: results  # the folder for MLflow's store, the tables and the report
format: text        # or json
experiment_prefix: "recsys-bench: "  # the start of the names of MLflow's experiments
