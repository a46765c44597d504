"""The calls that Python users and the command both make."""
