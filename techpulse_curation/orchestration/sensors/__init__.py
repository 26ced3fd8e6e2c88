"""The sensors that start runs: for new deliveries of files, and for what an earlier crawl has made stale."""
