"""From any figure to the documents behind it. All that it returns is redacted, and has no forgotten document."""
