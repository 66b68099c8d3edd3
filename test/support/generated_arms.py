"""Random arms, each written twice: as an untidy URDF, and as the plain MJCF of the same arm."""

from typing import NamedTuple
from xml.sax.saxutils import quoteattr

import mujoco
import numpy as np
import trimesh

from support.chains import placed

NAMES = [
    *("world", "world_link", "world_joint", "marker", "anchor", "arm", "table", "robot", "link"),
    *("__model__", "__root__", "a::b", "/base", "ns/part", "1", "2", "y", "no", "1e3", "null"),
    *("two words", " padded ", "Größe", "関節", "a.b", "a-b", "<&>", 'it\'s "x"', "#1", "$5", "%s"),
    *("table#-1", "arm#2", "head_mount_kinect2", "position", "collision", "material_0"),
]
INERTIALS = [
    "",
    "<inertial/>",
    '<inertial><mass value="0.3"/></inertial>',
    '<inertial><mass value="0"/><inertia ixx="0" iyy="0" izz="0"/></inertial>',
    '<inertial><mass value="1e-9"/><inertia ixx="1e-9" iyy="1e-9" izz="1e-9"/></inertial>',
    '<inertial><mass value="0.2"/><inertia ixx="1" iyy="1e-3" izz="1e-3"/></inertial>',
    '<inertial><mass value="0.5"/><inertia ixx="900" iyy="900" izz="900"/></inertial>',
    '<inertial><mass value="0.5"/><inertia ixx="1e-3" iyy="1e-3" izz="1e-3"/></inertial>',
]
PLACEHOLDERS = [
    "",
    "<visual/><collision><geometry/></collision>",
    '<collision><geometry><sphere radius="0"/></geometry></collision>',
    '<visual><geometry><box size="0.01 0 0.01"/></geometry><material name="unknown"/></visual>',
    '<visual><geometry><mesh filename="package://parts/empty.stl"/></geometry></visual>',
]


class GeneratedArm(NamedTuple):
    urdf: str
    files: dict
    ee_link: str
    mjcf: str  # its joints are in the arm's order, and the site `tip` is the end effector
    height: float


def text(numbers, digits=9):
    return " ".join(f"{number:.{digits}f}" for number in numbers)


def origin(pose, digits=9):
    rpy = trimesh.transformations.euler_from_matrix(pose)
    return f'<origin xyz="{text(pose[:3, 3])}" rpy="{text(rpy, digits)}"/>'


def generate(seed):
    """An arm of four to six joints, which stands straight up at zero."""
    rng = np.random.default_rng(seed)
    scale = rng.choice([0.5, 1, 2])
    axes = [(0, 0, 1), (0, 1, 0), (0, 1, 0), (0, 1, 0), (0, 0, 1), (1, 0, 0)][: rng.integers(4, 7)]
    lengths = scale * np.array([rng.uniform(0.02, 0.06), 0.1, 0.2, 0.2, 0.06, 0.06, 0.06])
    lengths = lengths[: len(axes) + 1] * rng.uniform(0.9, 1.1, len(axes) + 1)
    # A link and a joint may share a name. The base is not `world`, which has a meaning of its own.
    links, joints = (
        [*map(str, rng.choice(NAMES[first:], len(axes) + 2, replace=False))] for first in (1, 0)
    )
    if rng.random() < 0.3:
        links[2] = "world"
    # Every link's frame but the base's is turned at random, with angles rounded as CAD tools do.
    turns = [np.eye(4), *(placed((0, 0, 0), rng.uniform(-3, 3, 3)) for _ in links[1:])]
    digits = rng.choice([4, 5, 9])

    parts, bodies, files = [], "", {"parts/empty.stl": bytes(84)}
    for n, length in enumerate(lengths):
        size, middle = np.array([0.03 * scale] * 2 + [0.7 * length]), (0, 0, length / 2)
        shape = f'<box size="{text(size)}"/>'
        if kind := rng.choice(["", "", "stl", "obj"]):
            data = trimesh.creation.box(1000 * size).export(file_type=kind)
            files[f"parts/{n} é.{kind}"] = data if kind == "stl" else data.encode("utf-16")
            shape = f'<mesh filename="package://parts/{n} é.{kind}" scale="1e-3 1e-3 1e-3"/>'
        solid = f"{origin(turns[n].T @ placed(middle, (0, 0, 0)))}<geometry>{shape}</geometry>"
        tags = [("visual",), ("collision",), ("visual", "collision")][rng.integers(3)]
        inside = "".join(f"<{tag}>{solid}</{tag}>" for tag in tags)
        inside += rng.choice(INERTIALS) + rng.choice(PLACEHOLDERS)
        parts += [f"<link name={quoteattr(links[n])}>{inside}</link>"] * rng.choice([1, 1, 2])
        bodies += f'<geom type="box" size="{text(size / 2)}" pos="{text(middle)}"/>'

        kind, more = "fixed", ""
        if n < len(axes):
            kind = "continuous" if axes[n][2] and rng.random() < 0.5 else "revolute"
            most = 0 if kind == "continuous" else 2.9
            speed = rng.choice(['velocity="3" effort="1"', 'velocity="0.0e+00" effort="0"', ""])
            axis = turns[n + 1][:3, :3].T @ axes[n] * rng.choice([1, 2])
            more = f'<axis xyz="{text(axis)}"/><limit lower="{-most}" upper="{most}" {speed}/>'
            bodies += f'<body pos="0 0 {length}"><joint axis="{text(axes[n])}"/>'
        where = origin(turns[n].T @ placed((0, 0, length), (0, 0, 0)) @ turns[n + 1], digits)
        parts.append(
            f'<joint name={quoteattr(joints[n])} type="{kind}"><parent link={quoteattr(links[n])}/>'
            f"<child link={quoteattr(links[n + 1])}/>{where}{more}</joint>"
        )
    parts.append(f"<link name={quoteattr(links[-1])}/>")
    rng.shuffle(parts)
    header = rng.choice(["<robot>", '<robot name="world" xmlns="urn:arms">', '<robot name="a::b">'])
    bodies += f'<site name="tip" pos="0 0 {lengths[-1]}"/>' + "</body>" * len(axes)
    mjcf = f"<body>{bodies}</body>"
    return GeneratedArm(f"{header}{''.join(parts)}</robot>", files, links[-1], mjcf, lengths.sum())


class Contacts:
    """MuJoCo's own collision detection on the plain arm, a table and an obstacle."""

    def __init__(self, arm, obstacle):
        box = f'pos="{text(obstacle["position"])}" size="{text(np.divide(obstacle["size"], 2))}"'
        scenery = f'<geom type="plane" size="9 9 1"/><geom type="box" {box}/>'
        self.model = mujoco.MjModel.from_xml_string(
            f"<mujoco><worldbody>{scenery}{arm.mjcf}</worldbody></mujoco>"
        )
        self.data = mujoco.MjData(self.model)

    def touches(self, q):
        """Whether anything touches, apart from links that share a joint."""
        self.data.qpos = q
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_collision(self.model, self.data)
        bodies = self.model.geom_bodyid[self.data.contact.geom]
        return any(min(pair) == 0 or abs(pair[0] - pair[1]) > 1 for pair in bodies.tolist())

    def tip(self, q):
        self.touches(q)
        return self.data.site("tip").xpos
