"""The names of the experiments. The window and `--help` import this, so nothing slow is imported here."""

TITLES = {
    "likelihood": "Likelihood",
    "replication": "Replication",
    "samples": "Samples",
    "novelty": "Novelty",
    "alphabets": "Alphabets",
    "one-shot": "One-shot",
    "exemplars": "Exemplars",
    "parsing": "Parsing",
    "chains": "Chains",
    "discrimination": "Discrimination",
}
"""By their `evaluate` commands, in the order that they are listed. The other commands measure the program."""


def title_of(command: str) -> str:
    return TITLES.get(command, command.capitalize())
