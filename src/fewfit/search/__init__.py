"""Ask/tell minimisers over a box. They know nothing of networks: the caller scores each batch of points."""
