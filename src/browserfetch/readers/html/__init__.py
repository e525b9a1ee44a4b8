"""A web page, as sent or as rendered, made into a tree that holds only its content."""
