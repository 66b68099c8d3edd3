"""`armgym new task`."""

import itertools

from armgym.templates.package import Package


def write_task(package: Package, goal: bool, with_object: bool) -> str:
    """Write a task that works as it stands, and return its first id.

    Args:
        goal: Add ids for HER.
        with_object: Start from lifting a cube. A real arm cannot see one, so it has no real ids.
    """
    kinds = {"": "", "Goal": ", goal_conditioned=True"} if goal else {"": ""}
    places = {"Sim": ""} if with_object else {"Sim": "", "Real": ", real=True"}
    ids = [f"{package.title}{kind}Sim-v0" for kind in reversed(kinds)]
    prefix = "task/object_" if with_object else "task/"
    with package.creating():
        package.write(package.source / "task.py", prefix + ("goal_task.py" if goal else "task.py"))
        package.write_outline(
            "task",
            f"{prefix}test.py",
            id=ids[0],
            ids=", ".join(f'"{each}"' for each in ids),
            registrations="".join(
                f'armgym.register("{package.title}{kind}{place}-v0", TASK'
                f"{kinds[kind]}{places[place]})\n"
                for kind, place in itertools.product(kinds, places)
            ),
        )
    return ids[0]
