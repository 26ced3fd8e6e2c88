"""The step that removes front matter and directives."""

from techpulse_curation.core import Section, Step


class RemoveDirectives(Step[Section]):
    """Removes the front matter and directives of Markdown and reStructuredText."""
