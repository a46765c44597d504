"""The rocfold command: parse, call, print."""
