"""A whole site: which pages it has, the walk through them, and the folder that they go into.

    crawler.py  the order of the walk     site.py    its requests, and what each answer means
    memory.py   what is stored of it, and when that may be replaced
    saving.py   a walk into a folder      folder.py  the folder       files.py  its files

What must hold: a crawl is complete only if it read every page that it found, no request gets more
reach or credentials than the start URL has, and an update loses no stored text.
"""
