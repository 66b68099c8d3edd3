"""All that an env and a stack have to agree on."""

import hashlib
import math
from typing import Literal, Self

from armgym.core import Setup
from armgym.model.camera import Camera
from armgym.model.scene import Scene
from armgym.settings.checking import Settings
from armgym.settings.config import Config


class StackSpec(Settings):
    """What a stack is, or what an env takes it to be. It travels as JSON.

    Attributes:
        robot: Its name, with a digest of its lengths and limits.
        config: The keys that every task shares, with every obstacle that does not move.
        scene: In a simulation, the slots.
    """

    real: bool
    robot: str
    robot_file: str
    realtime_mode: bool
    environment_loop_rate: float
    action_speed: float
    cameras: dict[str, Camera]
    config: Config
    scene: Scene
    servos: Literal["ideal", "compliant"]

    @classmethod
    def of(cls, setup: Setup) -> Self:
        """Describe a setup, whatever its task."""
        robot, options = setup.robot, setup.options
        shape = (robot.kinematics.tree.origin, robot.lower, robot.upper, robot.speed)
        digest = hashlib.sha256(repr([(part.round(6) + 0).tolist() for part in shape]).encode())
        shared = {key: getattr(setup.config, key) for key in Config.model_fields}
        shared["obstacles"], scene = setup.scene.fixed, setup.scene.model_copy(update={"fixed": ()})
        if options.real:
            shared["obstacles"], scene = (*setup.scene.fixed, *scene.obstacles), Scene()
        return cls(
            real=options.real,
            robot=f"{robot.name} ({digest.hexdigest()[:8]})",
            robot_file=str(robot.path),
            realtime_mode=options.realtime_mode,
            environment_loop_rate=options.environment_loop_rate,
            action_speed=options.move_time,
            cameras=dict(setup.cameras),
            config=Config.model_construct(**shared),
            scene=scene,
            servos="compliant" if setup.compliant and not options.real else "ideal",
        )

    def refusal(self, env: "StackSpec") -> str | None:
        """Why this stack must refuse an env. A real arm's env may be stricter, never looser."""
        if env.real != self.real:
            kinds = ("a real arm", "Sim") if self.real else ("a simulation", "Real")
            return "this stack is {}, and the env has a {} id".format(*kinds)
        problems = [
            f"{key} is {getattr(env, key)} in the env and {getattr(self, key)} in the stack"
            for key in ("robot", "servos", "realtime_mode", "environment_loop_rate", "action_speed")
            if getattr(env, key) != getattr(self, key)
        ]
        problems += [
            f"the env does not know of the obstacle {box.name!r}"
            for box in (*self.config.obstacles, *self.scene.obstacles)
            if box not in (*env.config.obstacles, *env.scene.obstacles)
        ]
        if self.real:
            needed, offered = _limits(self.config), _limits(env.config)
            problems += [
                f"the env's {key} is looser than the stack's"
                for key in needed
                if any(a < b for a, b in zip(offered[key], needed[key], strict=False))
                or len(offered[key]) < len(needed[key])
            ]
        else:
            if env.scene != self.scene:
                problems.append("the stack has another scene")
            if env.config.gazebo_time_step not in (None, self.config.gazebo_time_step):
                problems.append("the stack has another gazebo_time_step")
            problems += [
                f"the stack does not run the env's camera {name} (see camera:=)"
                for name, camera in env.cameras.items()
                if not any(_same_view(camera, own) for own in self.cameras.values())
            ]
        advice = "; give both the same id, arguments and configuration"
        return "; ".join(problems) + advice if problems else None


def _same_view(a: Camera, b: Camera) -> bool:
    return a.model_dump(exclude={"size"}) == b.model_dump(exclude={"size"})


def _limits(config: Config) -> dict[str, list[float]]:
    """Each limit, with its sign such that more is safer."""
    fingers = config.safety_z_margin if config.finger_z_margin is None else config.finger_z_margin
    return {
        "table_z + safety_z_margin": [config.table_z + config.safety_z_margin],
        "table_z + finger_z_margin": [config.table_z + fingers],
        "workspace_tolerance": [-config.workspace_tolerance],
        "collision_margin": [config.collision_margin],
        "obstacle_margin": [config.obstacle_clearance],
        "max_joint_delta": [-config.max_joint_delta],
        "max_ee_speed": [-(config.max_ee_speed or math.inf)],
        "workspace_min": config.workspace_min.array.tolist(),
        "workspace_max": (-config.workspace_max.array).tolist(),
        "min_joint_pos": list(config.min_joint_pos or ()),
        "max_joint_pos": [-value for value in config.max_joint_pos or ()],
    }
