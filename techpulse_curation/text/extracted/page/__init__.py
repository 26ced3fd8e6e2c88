"""From one page of HTML to its main text. This runs in the parser's own process, and imports no Arrow."""
