"""A LangChain loader. Needs `langchain-core`. Usage: langchain_loader.py URL..."""

import sys

from langchain_core.document_loaders import BaseLoader
from langchain_core.documents import Document

from browserfetch import BlockingFetcher


class BrowserfetchLoader(BaseLoader):
    """One Document for each chunk. `options` are those of `fetch`."""

    def __init__(self, urls, chunk_length=1500, **options):
        self.urls = [urls] if isinstance(urls, str) else urls
        self.chunk_length, self.options = chunk_length, options

    def lazy_load(self):
        with BlockingFetcher() as fetcher, fetcher.session() as session:
            for url in self.urls:
                page = session.fetch(url, **self.options)
                for chunk in page.chunks(self.chunk_length):
                    # Only strings, since many vector stores take no lists.
                    metadata = {
                        "source": chunk.url,
                        "title": chunk.title,
                        "section": " > ".join(chunk.headings),
                        "warnings": " ".join(each.code for each in page.warnings),
                    }
                    yield Document(chunk.content, metadata=metadata)


if __name__ == "__main__":
    for document in BrowserfetchLoader(sys.argv[1:]).lazy_load():
        print(document.metadata, document.page_content, sep="\n", end="\n\n")
