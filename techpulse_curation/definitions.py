"""What workspace.yaml loads."""

from techpulse_curation.orchestration.graph import standalone_definitions

defs = standalone_definitions()
