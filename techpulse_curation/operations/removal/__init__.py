"""Taking things out of the store: old versions, mistaken crawls, and documents that must be forgotten."""
