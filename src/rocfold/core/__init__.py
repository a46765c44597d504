"""Labels, events, systems and confusions: what every other layer is written in."""
