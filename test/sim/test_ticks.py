"""How a loop period is divided."""

import pytest

from armgym.settings.options import Options
from armgym.sim.ticks import Ticks


@pytest.mark.parametrize("longest", [0.001, 0.01, 0.03, 0.05, 1])
@pytest.mark.parametrize("action_speed", [0.001, 0.02, 0.05, 0.06, 0.075, 0.09, 0.099, 0.1, 0.5])
def test_a_ramp_is_never_faster_than_asked_and_an_early_arm_rests(action_speed, longest):
    options = Options(action_speed=action_speed)
    ticks = Ticks.of(options, longest)
    assert ticks.seconds <= longest + 1e-12
    assert ticks.seconds * ticks.total == pytest.approx(options.period)
    assert ticks.rates.sum() * ticks.seconds == pytest.approx(1)
    assert ticks.rates.max() <= 1 / options.move_time + 1e-9
    assert (ticks.rates[-1] == 0) == (action_speed < options.period)
