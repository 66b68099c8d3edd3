"""Adapters between the guard and an arm's own driver. None of them can switch the torque off."""
