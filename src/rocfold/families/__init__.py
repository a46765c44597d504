"""The kinds of policy that read one system, each with its own search."""
