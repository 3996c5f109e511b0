"""How fast GNS Studio is, and how well it reads pictures. Run `python -m benchmarks --help` in a checkout."""
