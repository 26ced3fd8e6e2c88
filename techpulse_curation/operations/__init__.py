"""What changes a store. Each operation returns a result, which the command line and Dagster only show."""
