"""What every family is, and the searches that work for any of them."""
