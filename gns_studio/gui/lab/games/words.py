"""What the games tell the player."""

from collections.abc import Mapping

from gns_studio.api.games.trials import ANOTHER, EPISODES, OFFICIAL, TURING
from gns_studio.core.records import Measurement

INTRODUCTIONS = {
    TURING: (
        "The visual Turing test of Lake, Salakhutdinov and Tenenbaum (2015). Each trial has two grids of characters: "
        "people drew one, and the model drew the other. Find the machine. The nearer you are to 50%, the better "
        "the model has done.\n\n"
        "People's drawings are from Omniglot alphabets that the model never trained on. They copied real characters "
        "and invented none: in the alphabet task, theirs are other characters of the same alphabet. Every drawing "
        "is centred, scaled, smoothed and inked in the same way."
    ),
    ANOTHER: (
        "One-shot classification. Each trial has one character, and twenty from the same alphabet. Find the one that "
        "is the same character, drawn by someone else. The model answers the very same trials.\n\n"
        "The trials are the official ones of Lake, Salakhutdinov and Tenenbaum (2015). If the data lacks those, they "
        "are drawn at random from alphabets that the model never trained on, which is harder."
    ),
}
CONTROLS = {
    TURING: "Each trial has two grids of characters. People drew one, and a machine drew the other.\n"
    "Click the machine's grid, or press F or \N{LEFTWARDS ARROW} for the left one and J or "
    "\N{RIGHTWARDS ARROW} for the right.",
    ANOTHER: "Each trial has a character on the left. Find the same character, drawn by someone else, on the right.\n"
    "Click it, or move to it with the arrow keys and press Enter.",
}
TIMING = "There is no time limit, but your answers are timed. Esc takes a break."
_ANOTHER = "Which is another drawing of the character on the left?"
QUESTIONS = {
    "exemplars": "Nine people drew the top character, and a machine drew it nine times. Which grid is the machine's?",
    "alphabet": "One grid has other characters of the top alphabet, and a machine made up the other. "
    "Which is the machine's?",
    "free": "One grid has characters of real alphabets, and a machine made up the other. Which is the machine's?",
    OFFICIAL: _ANOTHER,
    EPISODES: _ANOTHER,
}
CAVEATS = {
    TURING: "Bars are 95% intervals. BPL's figures are from Lake, Salakhutdinov and Tenenbaum (2015), with other "
    "judges and other drawings: their people invented characters, and ours copied real ones.",
    ANOTHER: "Bars are 95% intervals. The model uses our learned score, which is not the GNS paper's. Published "
    "figures are for all 400 official trials, and are shown only beside those trials.",
}


def verdict(scores: Mapping[str, Measurement]) -> str:
    own, model, time = map(scores.get, ("correct", "model_correct", "response_ms"))
    if not (own and own.value is not None and own.interval):
        return ""
    low, high = own.interval
    if model and model.value is not None:
        words = (
            f"The player was right in {own.value:.0f}% of the trials, and the model in {model.value:.0f}% of the same."
        )
    else:
        meaning = "lies above" if low > 50 else "lies below" if high < 50 else "includes"
        words = f"The player found the machine in {own.value:.0f}% of the trials. The interval {meaning} 50%."
    return words + (f" The median answer took {time.value / 1000:.1f} s." if time and time.value is not None else "")
