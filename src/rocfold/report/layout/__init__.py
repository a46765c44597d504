"""What a page is made of, and its writing as HTML. Nothing here knows a kind of result."""
