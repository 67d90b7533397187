workspace: results  # the folder for MLflow's store, the tables and the report
format: text        # or json
