"""Answers a question from a whole site: reads its pages, keeps them in an index, and ranks them.

    search.py   one search, top to bottom          walks.py    a whole site, a map, or a few pages
    indexes.py  which file a caller gets           index.py    steps in, a start's pages out
    rows.py     a page as rows                     store.py    the SQLite file
    ranking.py  the best passages and pages        absence.py  when a site has no answer
    reply.py    the result: what was searched, what is quoted, and a model's part in it

What must hold: every request goes through `crawling.Site`, and so obeys the guard and robots.txt.
An index is opened only by callers with the start URL and the login that filled it. It holds
unscreened text, so whatever leaves it is screened. A query never reaches SQLite as syntax.
"""
