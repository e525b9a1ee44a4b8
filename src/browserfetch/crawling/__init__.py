"""A whole site: which pages it has, the walk through them, and the folder that they go into.

    crawler.py  the walk           site.py  its requests       steps.py  what it gives and recalls
    saving.py   a walk to a folder   folder.py  the folder     replacing.py  what an update may do

What must hold: a crawl is complete only if it read every page that it found, no request gets more
reach or credentials than the start URL has, and an update loses no stored text.
"""
