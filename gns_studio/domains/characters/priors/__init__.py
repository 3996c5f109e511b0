"""The priors that GNS is compared with, and the one that follows an alphabet."""
