"""GNS Studio."""
