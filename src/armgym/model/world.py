"""The world file as shapes in the arm's base frame, for whatever does not read SDF itself."""

import xml.etree.ElementTree as ET
from collections.abc import Iterator

import numpy as np

from armgym.arrays import Array
from armgym.model.scene import Scene
from armgym.model.shapes import Shape, pose
from armgym.paths import WORLDS

WORLD_FILE = WORLDS / "cafe_table.sdf"


class World:
    """The scenery round the arm, with a scene's fixed obstacles.

    Attributes:
        sdf: The file's `<sdf>` element.
        base: Where the arm stands in the file's coordinates, shape (3,).
        visible: What cameras see, the marker apart.
        solid: What the arm can hit.
        marker: The shape that shows where the task points.
    """

    def __init__(self, scene: Scene | None = None) -> None:
        self.sdf = ET.parse(WORLD_FILE).getroot()
        self.base = _pose(self.sdf.findall("world/frame[@name='arm_base']")[0])[:3, 3]
        seen, boxes = list(self._shapes("visual")), scene.fixed_shapes if scene else []
        self.marker = next(shape for shape in seen if shape.name == "marker")
        self.visible = [shape for shape in seen if shape is not self.marker] + boxes
        self.solid = [*self._shapes("collision"), *boxes]

    def numbers(self, path: str) -> list[float]:
        """The numbers in an element of the world, such as `scene/background`."""
        return _numbers(self.sdf, f"world/{path}")

    def _shapes(self, tag: str) -> Iterator[Shape]:
        for model in self.sdf.iterfind("world/model"):
            for element in model.iterfind(f"link/{tag}"):
                where = pose((-self.base).tolist()) @ _pose(model) @ _pose(element)
                colour = tuple(_numbers(element, "material/diffuse")) or Shape.colour
                name, geometry = model.attrib["name"], element.findall("geometry/*")[0]
                if geometry.tag == "box":
                    yield Shape(name, "box", where, np.array(_numbers(geometry, "size")), colour)
                    continue
                size = np.full(3, 2 * _numbers(geometry, "radius")[0])
                if geometry.tag == "sphere":
                    yield Shape(name, "sphere", where, size, colour)
                else:
                    size[2] = _numbers(geometry, "length")[0]
                    yield Shape(name, "cylinder", where, size, colour)


def _numbers(element: ET.Element, path: str) -> list[float]:
    return [float(word) for word in element.findtext(path, "").split()]


def _pose(element: ET.Element) -> Array:
    numbers = _numbers(element, "pose")
    return pose(numbers[:3], numbers[3:]) if numbers else pose()
