"""From a user's lists, arrays, frames and files to checked events and systems."""
