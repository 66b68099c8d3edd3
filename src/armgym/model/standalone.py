"""Copy a description with all the files that it needs, so that it depends on no other folder."""

import copy
import os
import xml.etree.ElementTree as ET
from pathlib import Path

from armgym.model import mesh_files
from armgym.model.description import file_of
from armgym.model.xml_file import SUBSTITUTION


def standalone_files(robot: ET.Element) -> dict[Path, bytes]:
    """`robot.urdf` and the contents of `meshes/`, by relative path, for an expanded description."""
    robot = copy.deepcopy(robot)
    named = {e: file_of(e.attrib["filename"]) for e in robot.iterfind(".//*[@filename]")}
    contents: dict[Path, bytes] = {}
    copies: dict[Path, Path] = {}
    for index, source in enumerate(dict.fromkeys(file.parent for file in named.values())):
        group: dict[Path, Path] = {}
        for file in dict.fromkeys(file for file in named.values() if file.parent == source):
            group |= _with_companions(Path(file.name), file)
        # Files keep their places relative to each other, also where a name begins with `../`.
        places = {name: Path(os.path.normpath(source / name)) for name in group}
        top = Path(os.path.commonpath([place.parent for place in places.values()]))
        for name, file in group.items():
            copies[file] = Path("meshes", f"{index}_{top.name}", places[name].relative_to(top))
            contents[copies[file]] = mesh_files.content(file)
    for element, file in named.items():
        element.set("filename", str(copies[file]))
    ET.indent(robot)
    text = SUBSTITUTION.sub(r"$\g<0>", ET.tostring(robot, encoding="unicode"))  # xacro's escape
    return contents | {Path("robot.urdf"): f"{text}\n".encode()}


def _with_companions(name: Path, file: Path) -> dict[Path, Path]:
    """A file, its materials and their images, by the paths at which a reader looks for them."""
    files = {name: file}
    for reference, companion in mesh_files.companions(file).items():
        if not (relative := Path(reference.replace("\\", "/"))).is_absolute():
            files |= _with_companions(name.parent / relative, companion)
    return files
