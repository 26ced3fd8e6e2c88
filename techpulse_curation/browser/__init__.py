"""The web pages of `techpulse browse`. They only show what `lineage` finds."""
