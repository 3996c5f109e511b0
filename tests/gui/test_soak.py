from tests.gui.soak import WEIGHTS, Soak, faults


def test_random_actions_raise_nothing(window, tmp_path):
    with faults() as found:
        soak = Soak(window, tmp_path, seed=0)
        for name in (*[None] * 50, *WEIGHTS):
            soak.act(name)
        window.shut_down(keep_unsaved=False)
    assert not found, soak.trail
