"""The fusion of labels that aims at new events, by smoothing whatever it tunes on."""
