"""Play episodes with contact, and judge them by geometry that the product does not share."""

import gymnasium
import numpy as np

import armgym

PUSH, PICK = "RX200PushSim-v0", "RX200PnPSim-v0"
BACKENDS = {"mujoco": (), "gazebo": ("gazebo",), "ros2": ("ros",)}
"""With the tiers that each needs."""
OUT_OF_THE_WAY = {"cube": [0.34, 0.21, 0], "goal": [0.2, 0, 0.015]}


def make(id=PICK, backend="mujoco", **arguments):
    return gymnasium.make(id, backend=backend, **arguments)


def play_expert(env, seed, steps=100, watch=None, options=None):
    """The last `info`. It stops early once the cube has been at the goal for five steps."""
    expert, there = armgym.Expert(env), 0
    observation, info = env.reset(seed=seed, options=options)
    for _ in range(steps):
        observation, _, terminated, truncated, info = env.step(expert(observation))
        if watch:
            watch()
        there = there + 1 if info["success"] else 0
        if terminated or truncated or (there == 5 and not watch):
            break
    return info


def rotations(quaternions):
    x, y, z, w = np.moveaxis(quaternions, -1, 0)
    cross = np.moveaxis(
        np.array([[0 * x, -z, y], [z, 0 * x, -x], [-y, x, 0 * x]]), (0, 1), (-2, -1)
    )
    return np.eye(3) + 2 * (w[..., None, None] * cross + cross @ cross)


def overlap(centre, turn, half, other_centre, other_turn, other_half):
    """How deep two boxes are in each other, by separating axes; negative if they are apart."""
    a, b = np.swapaxes(turn, -1, -2), np.swapaxes(other_turn, -1, -2)
    edges = np.cross(a[:, :, None], b[:, None]).reshape(-1, 9, 3)
    norms = np.linalg.norm(edges, axis=-1, keepdims=True)
    edges = np.where(norms > 1e-6, edges / np.maximum(norms, 1e-12), a[:, :1])
    axes = np.concatenate([a, b, edges], axis=1)
    extents = abs(axes @ turn) @ half + abs(axes @ other_turn) @ other_half
    return (extents - abs(np.einsum("nij,nj->ni", axes, centre - other_centre))).min(axis=1)


def depths(robot, joints, cubes, size=0.03):
    """For each row: the cube in the table, the fingers in the cube or the table, other links so."""
    centre, turn, half = cubes[:, :3], rotations(cubes[:, 3:]), np.full(3, size / 2)
    links = robot.kinematics.link_poses(joints)
    deepest = {True: np.full(len(joints), -np.inf), False: np.full(len(joints), -np.inf)}
    for shape in robot.collisions:
        pose = links[shape.name] @ shape.pose
        depth = overlap(pose[:, :3, 3], pose[:, :3, :3], shape.size / 2, centre, turn, half)
        if shape.name != robot.kinematics.base_link:
            depth = np.maximum(depth, abs(pose[:, 2, :3]) @ shape.size / 2 - pose[:, 2, 3])
        is_finger = "finger" in shape.name
        deepest[is_finger] = np.maximum(deepest[is_finger], depth)
    return np.column_stack([abs(turn[:, 2]) @ half - centre[:, 2], deepest[True], deepest[False]])


class Ticks:
    """Call it after each step. It notes the joints and the cube: on ros2 then, else each tick."""

    def __init__(self, env):
        self.arm, self.rows = env.unwrapped.arm, []
        self.backend = self.arm.start()
        if server := getattr(self.backend, "server", None):
            run = server.run
            server.run = lambda ticks: (run(ticks), self._note(server.entities.read()))

    def __call__(self):
        backend = self.backend
        if hasattr(backend, "path"):
            path = backend.path[0]
            self.rows += [*np.hstack([path[:, backend._positions], path[:, backend._objects[0]]])]
        elif not hasattr(backend, "server"):
            self._note(backend.read())

    def _note(self, state):
        self.rows.append(np.concatenate([state.position[0], state.objects[0, 0]]))

    def deepest(self):
        """The greatest of each of `depths` since the last call."""
        rows, self.rows = np.array(self.rows), []
        assert np.isfinite(rows).all()
        return depths(self.arm.robot, rows[:, :-7], rows[:, -7:]).max(axis=0)


def recorded(env, policy, steps, seed=0, options=None):
    """The actions of a policy, and its observations with the first."""
    observations, actions = [env.reset(seed=seed, options=options)[0]], []
    for _ in range(steps):
        actions.append(policy(observations[-1]))
        observations.append(env.step(actions[-1])[0])
    return np.array(actions), np.array(observations)


def replayed(env, actions, seed=0, options=None):
    """The observations."""
    stream = iter(actions)
    return recorded(env, lambda _: next(stream), len(actions), seed, options)[1]


def fumbling(env, rng):
    """A policy of uniformly random actions, turned back wherever they would leave the cube."""

    def policy(observation):
        action = rng.uniform(-1, 1, env.action_space.shape)
        ahead = observation[4:7] + 0.025 * action[:3] - observation[14:17]
        far = abs(ahead) > (0.06, 0.06, 0.055)
        action[:3] = np.where(far, -np.sign(ahead) * abs(action[:3]), action[:3])
        return action

    return policy


def free_actions(seed, steps):
    """Random actions for pick-and-place, which stay clear of the cube in `OUT_OF_THE_WAY`."""
    actions, y = np.random.default_rng(seed).uniform(-1, 1, (steps, 4)), 0
    for action in actions:
        action[1] *= -1 if y + action[1] > 5 else 1
        y += action[1]
    return actions


def centred_push(env, seed):
    """The actions and options of an 8 cm push along x or y, through the cube's centre."""
    rng = np.random.default_rng(seed)
    way = np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])[rng.integers(4)]
    cube = rng.uniform((0.23, -0.05), (0.25, 0.05)) - 0.04 * way
    points = [(0.25, 0, 0.1), (*cube - 0.05 * way, 0.06), (*cube - 0.05 * way, 0.02)]
    points += [(*cube + 0.05 * way, 0.02)] * 2
    legs = zip(np.diff(points, axis=0), (10, 4, 10, 2), strict=True)
    actions = np.vstack([np.tile(leg / steps / 0.025, (steps, 1)) for leg, steps in legs])
    return actions, {"cube": [*cube, rng.uniform(-np.pi, np.pi)]}


def open_loop_pick(env, seed):
    """The actions and options of a pick, for a cube that is up to 0.1 rad askew."""
    rng = np.random.default_rng(seed)
    options = {"cube": rng.uniform((0.18, -0.1, -0.1), (0.28, 0.1, 0.1))}
    return recorded(env, armgym.Expert(env), 35, seed, options)[0], options
