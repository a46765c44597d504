"""Label fusion: rules that combine several systems, and their searches."""
