"""Makes Dagster show what `techpulse status` says, which its own idea of staleness cannot."""
