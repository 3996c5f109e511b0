"""The Lab tab: experiments, games and training."""
