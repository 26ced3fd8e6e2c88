"""What is stored: documents, ledgers and manifests."""
