"""A LlamaIndex reader. Needs `llama-index-core`. Usage: llamaindex_reader.py URL..."""

import sys

from llama_index.core import Document
from llama_index.core.readers.base import BaseReader

from browserfetch import BlockingFetcher


class BrowserfetchReader(BaseReader):
    """One Document for each chunk. `options` are those of `fetch`."""

    def lazy_load_data(self, urls, chunk_length=1500, **options):
        with BlockingFetcher() as fetcher, fetcher.session() as session:
            for url in [urls] if isinstance(urls, str) else urls:
                page = session.fetch(url, **options)
                for chunk in page.chunks(chunk_length):
                    yield Document(
                        text=chunk.content,
                        metadata={
                            "url": chunk.url,
                            "title": chunk.title,
                            "section": " > ".join(chunk.headings),
                            "warnings": " ".join(each.code for each in page.warnings),
                        },
                        excluded_embed_metadata_keys=["url", "warnings"],
                    )


if __name__ == "__main__":
    for document in BrowserfetchReader().lazy_load_data(sys.argv[1:]):
        print(document.metadata, document.text, sep="\n", end="\n\n")
