"""The trials of two experiments in which the user is the participant."""
