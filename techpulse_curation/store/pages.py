"""A document of any medium may be part of web pages. A takedown of such a page takes it too."""

import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.urls import addresses_of, with_originals

PAGES = "pages"
"""The column that lists them, as structs with at least a `url` and a `title`."""
ADDRESS_COLUMNS = ("url", "canonical_url", "source_id")


def page_addresses(documents: pa.Table) -> list[list[str]]:
    """For each document, those of the pages that show it. A saved page without one has its file's name."""
    found: list[list[str]] = [[] for _ in range(documents.num_rows)]
    if PAGES in documents.column_names and found:
        pages = documents[PAGES].combine_chunks()
        urls = pc.struct_field(pc.list_flatten(pages), "url")
        for row, url in zip(pc.list_parent_indices(pages).to_pylist(), urls.to_pylist(), strict=True):
            found[row] += with_originals(url) if url else ()
    return found


def all_addresses(documents: pa.Table) -> list[list[str]]:
    """For each document, those whose takedown takes it: its own, and those of its pages."""
    own = zip(*(documents[name].to_pylist() for name in ADDRESS_COLUMNS), strict=True)
    return [addresses_of(*row) + pages for row, pages in zip(own, page_addresses(documents), strict=True)]
