"""The names of the shipped priors. Nothing slow is imported here."""

PRIORS = {"gns": "GNS", "h-lstm": "H-LSTM", "baseline": "Baseline", "bpl": "BPL-style"}
"""Each one's name for programs, and for people."""
ALPHABETS = "alphabets"
"""The prior that follows example characters: the model's own or, if that cannot, the shipped model's."""
NETWORKS = ("gns", "h-lstm", "baseline")
"""Those that are trained by gradient."""
