"""The page's cost explorer: policies for other costs and priors, found before it is written."""
