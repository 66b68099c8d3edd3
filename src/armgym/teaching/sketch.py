"""A diagram of an env's state: arm, goal, commanded target, paths, clearance and failures."""

import itertools
import textwrap
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from armgym.arrays import Array
from armgym.failure import Failure
from armgym.model import description
from armgym.model.rotations import to_matrices
from armgym.model.shapes import Shape
from armgym.model.world import World
from armgym.teaching.view import View

WIDTH, HEIGHT, PANEL = 600, 340, 190
"""Pixels of the whole picture, and of the text on its right."""

FINE = 2
"""The scene is drawn this many times larger, and shrunk, to smooth its edges."""

PAPER, INK, FAINT = (250, 250, 248), (32, 36, 44), (122, 128, 138)
TRACK, GOOD, BAD, COMMAND = (226, 228, 231), (22, 150, 88), (214, 48, 49), (240, 140, 0)
PATH_COLOURS = ((20, 110, 220), (170, 60, 200), (0, 160, 160), (120, 90, 40), (230, 90, 150))
BELIEF = (200, 40, 190)

FULL_BAR = 0.15
"""Metres of spare room that fill a bar."""

FAILURE_FRAMES = 5
"""A failure stays in the picture for this many frames, so that it can be read."""

_BARS = {"table_clearance": "table", "self_collision": "contact", "outside_workspace": "workspace"}
_CORNERS = np.array([*itertools.product((-0.5, 0.5), repeat=3)])
_EDGES = np.array([(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit])


class Sketch:
    """Draws any task on any robot and backend, and remembers the end effector's paths.

    It shows the whole arm. For a task with objects it shows the workspace, if that is smaller.

    Args:
        env: A single env, wrapped or not.
        title: The heading of the pictures.

    Attributes:
        env: Set it to another env of the same robot, to overlay that one's paths.
        paths: The points of each path, by its label.
    """

    def __init__(self, env: Any, title: str = "") -> None:
        self.env, self.title = env, title
        self.paths: dict[str, list[Array]] = {}
        self._label = "path"
        self._failure: Failure | None = None
        self._failure_age = 0

        arm = env.unwrapped.arm
        seen = [shape for one in arm.robot.visuals for shape in description.primitives(one)]
        self._visuals = seen or arm.robot.collisions
        world, reach = World(arm.setup.scene), arm.robot.reach
        self._table, *self._obstacles = world.solid
        size = (WIDTH - PANEL) * FINE, HEIGHT * FINE
        low, high = arm.setup.config.workspace_min.array, arm.setup.config.workspace_max.array
        span = max(0.7 * float(np.linalg.norm(high - low)), 1.5 * (high - low)[2])
        self._close_up = bool(arm.setup.scene.objects) and span < reach
        if self._close_up:  # from the front, to see between the fingers
            self._scenery = View(size, (low + high) / 2, span, PAPER, azimuth=-28)
        else:
            self._scenery = View(size, reach * np.array([0.24, 0, 0.24]), 0.95 * reach, PAPER)
        self._table = replace(self._table, colour=(0.97, 0.89, 0.76))
        self._scenery.add([self._table])

    def start_path(self, label: str = "path") -> None:
        """Begin a path where the arm is. It replaces one of the same label; the others stay."""
        self._label, self._failure = label, None
        self.paths[label] = [self.env.unwrapped.arm.ee[0].copy()]

    def follow(self) -> None:
        """Extend the path to where the arm is, without drawing. `draw` does this too."""
        self.paths.setdefault(self._label, []).append(self.env.unwrapped.arm.ee[0].copy())

    def draw(
        self,
        info: Mapping[str, Any],
        caption: str = "",
        plan: ArrayLike | None = None,
        belief: Shape | None = None,
    ) -> Image.Image:
        """A picture of the env as it is now.

        Args:
            info: From the last `step` or `reset`, with any counters of the agent's own.
            caption: What the agent is doing.
            plan: Points that it means to go through, shape (m, 3).
            belief: A box where it takes something to be, which is drawn in outline.
        """
        self.follow()
        self._failure_age += 1
        if "failure" in info:
            self._failure, self._failure_age = info["failure"], 0
        elif self._failure_age >= FAILURE_FRAMES:
            self._failure = None

        picture = Image.new("RGB", (WIDTH, HEIGHT), PAPER)
        picture.paste(self._scene(info, plan, belief).reduce(FINE))
        pen = ImageDraw.Draw(picture)
        if self._close_up:  # the arm fills the top
            pen.rectangle((0, 0, WIDTH, 48), PAPER)
        pen.text((12, 8), self.title, INK, _font(16))
        pen.text((12, 29), caption, FAINT, _font(12))
        self._panel(pen, info, belief)
        return picture

    def _scene(
        self, info: Mapping[str, Any], plan: ArrayLike | None, belief: Shape | None
    ) -> Image.Image:
        arm, goal = self.env.unwrapped.arm, self.env.unwrapped.task.marker
        links = arm.robot.kinematics.link_poses(arm.position)
        shapes = [replace(one, pose=links[one.name][0] @ one.pose) for one in self._visuals]
        slots = zip(arm.setup.scene.shapes, to_matrices(arm.poses[0]), strict=True)
        shapes += [replace(one, pose=where) for one, where in slots]
        view = self._scenery.copy()
        view.add_shadows(shapes + self._obstacles, self._table)
        view.add(shapes + self._obstacles)
        pen = ImageDraw.Draw(view.image)

        def line(points: ArrayLike, colour: tuple[int, ...], width: int) -> None:
            pen.line(view.project(points)[:, :2].ravel().tolist(), colour, width, "curve")

        def ring(point: Array, radius: float, colour: tuple[int, ...], width: int = 4) -> None:
            x, y, _ = view.project(point)
            pen.ellipse((x - radius, y - radius, x + radius, y + radius), None, colour, width)

        if plan is not None and len(points := np.asarray(plan)):
            line(np.vstack([points[:1], points]), FAINT, 2)
            for point in points:
                ring(point, 4, FAINT)
        if belief:
            corners = (_CORNERS * belief.size) @ belief.pose[:3, :3].T + belief.pose[:3, 3]
            for edge in corners[_EDGES]:
                line(edge, BELIEF, 3)
        for index, path in enumerate(self.paths.values()):
            # Later paths are thinner, so that those that coincide can all be seen.
            width = min(4 + 7 * (len(self.paths) - 1 - index), 18)
            line([path[0], *path], _path_colour(index), width)
        if goal is not None:
            colour, foot = GOOD if info.get("success") else BAD, goal[0] * (1, 1, 0)
            line([goal[0], foot], colour, 1)
            ring(foot, 3, colour)
            ring(goal[0], view.scale * getattr(arm.setup.config, "reach_tolerance", 0.02), colour)
        ring(arm.robot.kinematics.ee_position(arm.target)[0], 8, COMMAND)
        return view.image

    def _panel(
        self, pen: ImageDraw.ImageDraw, info: Mapping[str, Any], belief: Shape | None
    ) -> None:
        left, right, y = WIDTH - PANEL + 12, WIDTH - 12, 10

        def row(name: str, value: str = "", colour: tuple[int, ...] = INK, indent: int = 0) -> None:
            nonlocal y
            pen.text((left + indent, y), name, colour, _font(12))
            pen.text((right, y), value, colour, _font(12), "ra")
            y += 16

        colour = GOOD if info.get("success") else BAD
        if self.env.unwrapped.task.marker is not None:
            pen.ellipse((left, y + 2, left + 11, y + 13), None, colour, 2)
            away = f"{1000 * info['distance']:.0f} mm" if "distance" in info else ""
            row("reached" if info.get("success") else "goal", away, indent=18)
        pen.ellipse((left + 2, y + 4, left + 9, y + 11), None, COMMAND, 2)
        row("commanded target", indent=18)
        if belief:
            pen.rectangle((left + 1, y + 3, left + 10, y + 12), None, BELIEF, 2)
            row(belief.name, indent=18)
        for index, label in enumerate(self.paths):
            pen.line((left, y + 8, left + 11, y + 8), _path_colour(index), 3)
            row(label, indent=18)

        y += 8
        row("spare clearance", colour=FAINT)
        for name, room in self._clearance().items():
            end = left + (right - left) * min(max(room / FULL_BAR, 0.01), 1)
            pen.rectangle((left, y + 16, right, y + 18), TRACK)
            pen.rectangle((left, y + 16, end, y + 18), GOOD if room > FULL_BAR / 15 else BAD)
            row(name, f"{1000 * room:.0f} mm")
            y += 6

        y += 6
        counts = {key: n for key, n in info.items() if key.endswith("_count") and n}
        row("counters", "" if counts else "all 0", FAINT)
        for key, count in counts.items():
            row(key.removesuffix("_count"), str(count))
        if failure := self._failure:
            y += 8
            row(failure.kind, "" if failure.recoverable else "terminal", BAD)
            for text in textwrap.wrap(failure.message, 29, max_lines=4):
                row(text, colour=FAINT)

    def _clearance(self) -> dict[str, float]:
        """The least spare room, in metres, under each kind of safety rule."""
        arm = self.env.unwrapped.arm
        gaps = arm.actions.safety.gaps(arm.position, arm.bodies)[0]
        kinds = np.array([failure.kind for failure in arm.actions.safety.failures[: len(gaps)]])
        return {name: gaps[kinds == kind].min() for kind, name in _BARS.items() if kind in kinds}


def _path_colour(index: int) -> tuple[int, int, int]:
    return PATH_COLOURS[index % len(PATH_COLOURS)]


@cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)
