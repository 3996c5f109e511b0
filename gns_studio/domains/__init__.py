"""What concepts are made of. Each folder is one domain, and weights name theirs."""
