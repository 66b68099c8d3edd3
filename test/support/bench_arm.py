"""A four-joint arm of boxes, as URDF text that a test can alter."""

import contextlib

from armgym.cli import main


def block(name, z, length, width=0.04, more=""):
    solid = f'<origin xyz="0 0 {z}"/><geometry><box size="{width} {width} {length}"/></geometry>'
    return (
        f'<link name="{name}"><visual>{solid}</visual><collision>{solid}</collision>{more}</link>'
    )


def hinge(name, parent, child, xyz, axis="0 1 0", most=2.0, rpy="0 0 0", more=""):
    return (
        f'<joint name="{name}" type="revolute"><parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="{xyz}" rpy="{rpy}"/><axis xyz="{axis}"/>'
        f'<limit lower="{-most}" upper="{most}" effort="5" velocity="2"/>{more}</joint>'
    )


def waist(xyz="0 0 0.06", axis="0 0 1", **keywords):
    return hinge("yaw", "foot", "turret", xyz, axis, 3, **keywords)


def tool(inside):
    return f'<link name="tool">{inside}</link>'


def mesh(address, tags=("visual", "collision")):
    shape = f'<geometry><mesh filename="{address}"/></geometry>'
    return "".join(f"<{tag}>{shape}</{tag}>" for tag in tags)


PARTS = {
    "foot": block("foot", 0.01, 0.02, 0.08),
    "turret": block("turret", 0.03, 0.06),
    "upper": block("upper", 0.1, 0.16),
    "fore": block("fore", 0.1, 0.16),
    "hand": block("hand", 0.05, 0.06),
    "tool": tool(""),
    "yaw": waist(),
    "lift": hinge("lift", "turret", "upper", "0 0 0.08"),
    "bend": hinge("bend", "upper", "fore", "0 0 0.2", most=2.4),
    "tilt": hinge("tilt", "fore", "hand", "0 0 0.2"),
    "mount": '<joint name="mount" type="fixed"><parent link="hand"/><child link="tool"/>'
    '<origin xyz="0 0 0.09"/></joint>',
}


def arm(**parts):
    """`parts` replace those of the same name in `PARTS`, or are added."""
    return '<robot name="bench">{}</robot>'.format("\n".join((PARTS | parts).values()))


def save(folder, urdf, files=None, at="arm.urdf"):
    """Write a description and other files, given as bytes, and return the description's path."""
    for name, data in {at: urdf.encode(), **(files or {})}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder / at


def new_robot(folder, description, ee_link="tool"):
    """Run `armgym new robot` in `folder`. Returns the robot's file, or None if it was refused."""
    with contextlib.chdir(folder):
        code = main(["new", "robot", "my_arm", f"--urdf={description}", f"--ee-link={ee_link}"])
    return None if code else folder / "my_arm/src/my_arm/robot.yaml"
