workspace: results  # the folder for MLflow's store, the tables and the report
format: text        # text, or json for one JSON document
experiment_prefix: "recsys-bench: "  # the start of the names of MLflow's experiments
