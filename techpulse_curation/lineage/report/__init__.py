"""One self-contained HTML page on a crawl, or on all. The browser shows the same figures and charts."""
