"""One module for each place where tasks run. All yield results to the driver, which alone writes to MLflow."""
