"""Images, stroke formats and Omniglot archives."""
