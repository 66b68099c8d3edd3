"""What is timed, and what the figures are held to."""

from typing import NamedTuple

FETCH, PANDA = "FetchReach-v4", "PandaReachJoints-v3"
PICK_PEERS = "FetchPickAndPlace-v4", "PandaPickAndPlace-v3"
PEERS = (FETCH, PANDA, *PICK_PEERS)


class Case(NamedTuple):
    """One row of a table.

    Attributes:
        subject: One of our backends, or a peer's id.
        interface: `single`, `proxy`, `vector`, `sb3`, or `async` for Gymnasium's worker processes.
        actions: `joint` or `ee`.
        images: `rgb` or `rgbd`, with `-84` or `-full`.
        task: `pick` for pick-and-place, or empty for reach.
    """

    subject: str
    interface: str = "single"
    envs: int = 1
    actions: str = "joint"
    images: str = ""
    task: str = ""

    @property
    def name(self):
        return "/".join(str(part) for part in self if part)


def _both_actions(backend, **sizes):
    return [
        Case(backend, interface, envs, actions)
        for interface, counts in sizes.items()
        for envs in counts
        for actions in ("joint", "ee")
    ]


def pick(subject, interface="single", envs=1):
    return Case(subject, interface, envs, "ee", task="pick")


ONE_FETCH, TWO_FETCHES = Case(FETCH, actions="ee"), Case(FETCH, "async", 2, "ee")
FETCH_IMAGES = ONE_FETCH._replace(images="rgb-84")
AGREEMENT = Case("gazebo", "agreement")

CASES = [
    ONE_FETCH,
    TWO_FETCHES,
    Case(PANDA),
    Case(PANDA, "async", 2),
    *_both_actions("mujoco", single=[1], proxy=[1], vector=[1, 16, 256, 2560], sb3=[1, 16, 256]),
    Case("mujoco", "sb3", 2560),
    *_both_actions("gazebo", single=[1], proxy=[1], vector=[16], sb3=[16]),
    Case("gazebo", "vector", 256),
    *_both_actions("ros2", single=[1]),
    Case("ros2", "proxy"),
    Case("ros2", "vector", 2),
    Case("ros2", "sb3", 2),
    FETCH_IMAGES,
    *(
        Case(backend, images=images)
        for backend in ("mujoco", "gazebo", "ros2")
        for images in ("rgb-84", "rgbd-84", "rgb-full")
    ),
    AGREEMENT,
    *(pick(peer, *batch) for peer in PICK_PEERS for batch in ((), ("async", 2))),
    pick("mujoco"),
    pick("mujoco", "proxy"),
    *(pick("mujoco", interface, envs) for interface in ("vector", "sb3") for envs in (8, 256)),
    pick("gazebo"),
    pick("gazebo", "vector", 8),
    pick("ros2"),
]

RATIOS = [
    ("`gazebo`, one env", Case("gazebo"), f"one {FETCH}", ONE_FETCH, 1),
    ("`gazebo`, 16 envs", Case("gazebo", "vector", 16), f"{FETCH} in 2 processes", TWO_FETCHES, 2),
    ("`mujoco`, one env", Case("mujoco"), f"one {FETCH}", ONE_FETCH, 3),
    (
        "`mujoco`, 256 envs",
        Case("mujoco", "vector", 256),
        f"{FETCH} in 2 processes",
        TWO_FETCHES,
        12,
    ),
    ("`mujoco`, 84 × 84 RGB", Case("mujoco", images="rgb-84"), f"{FETCH} too", FETCH_IMAGES, 2),
]
"""A label, its case, another of each, and the least ratio of their rates that we aim for."""

PICK_RATIOS = [
    ("`mujoco`, one env", pick("mujoco"), "the faster peer", (), 3),
    ("`mujoco`, 256 envs", pick("mujoco", "vector", 256), "it in 2 processes", ("async", 2), 6),
    ("`gazebo`, one env", pick("gazebo"), "the faster peer", (), 0.8),
]
"""The same for pick-and-place, with the interface and the envs of the peers."""

LEAST_EE_RATIO = 0.6
MOST_FIRST_RESET = 4.0
MOST_GAP_MM = 2.0
MOST_GROWTH = 1.0
