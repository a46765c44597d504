"""Labels, events, confusions and functionals: what every other layer is written in."""
