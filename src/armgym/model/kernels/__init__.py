"""The inner loops of the kinematics and the safety check, compiled by Numba.

Frame 0 is the base, and frame j + 1 moves with joint j, whose axis is that frame's z.
"""
