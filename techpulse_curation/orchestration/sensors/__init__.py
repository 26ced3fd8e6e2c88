"""The sensors: for new deliveries of files, for what an earlier crawl has made stale, and for what `status` says."""
