"""What a policy records of the events that tuned it, and the tests of new events against that."""
