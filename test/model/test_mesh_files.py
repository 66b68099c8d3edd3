import numpy as np
import pytest
import trimesh

from armgym.errors import ConfigError
from armgym.model import mesh_files
from support.bench_arm import save
from support.vendor import write_collada

CUBE = trimesh.creation.box([0.02] * 3)
BINARY = CUBE.export(file_type="stl")


def read(folder, name, data, **others):
    save(folder, "", {name: data, **others})
    return mesh_files.read(folder / name, (1, 1, 1))


def assert_is_the_cube(parts):
    (part,) = parts
    np.testing.assert_allclose(part.triangles, CUBE.triangles, atol=1e-7)


@pytest.mark.parametrize("suffix", mesh_files.FORMATS)
@pytest.mark.parametrize(
    ("encoding", "name"),
    [("cp1252", "Gehäuse"), ("shift_jis", "表"), ("utf-8-sig", "pièce"), ("utf-16", "上主")],
)
def test_a_text_mesh_is_read_in_any_encoding(suffix, encoding, name, tmp_path):
    write_collada(tmp_path / "plain.dae", CUBE.copy().apply_scale(100))
    text = {
        ".stl": f"solid {name}\n" + CUBE.export(file_type="stl_ascii").split("\n", 1)[1],
        ".obj": f"# {name}\n" + CUBE.export(file_type="obj").split("\n", 1)[1],
        ".dae": (tmp_path / "plain.dae").read_text().replace("centimetre", name),
    }[suffix]
    data = text.replace("\n", "\r" if encoding == "cp1252" else "\r\n").encode(encoding)
    assert_is_the_cube(read(tmp_path, f"cap{suffix}", data))


def test_a_binary_stl_may_be_padded_and_begin_like_a_text_one(tmp_path):
    assert_is_the_cube(read(tmp_path, "cap.stl", b"solid \xe4" + BINARY[7:] + b"\r\n"))


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.stl", b""),
        ("a.dae", b""),
        ("a.stl", b"solid link".ljust(80)),
        ("a.stl", bytes(84)),
        ("a.stl", trimesh.creation.box([1e-8] * 3).export(file_type="stl")),
        ("a.stl", b"solid link\r\nendsolid link\r\n"),
        ("a.obj", b"# Blender\nmtllib a.mtl\no link\n"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n"),
    ],
)
def test_an_empty_mesh_has_no_parts(name, data, tmp_path):
    assert read(tmp_path, name, data) == []


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (BINARY[:-10], "cut short"),
        (CUBE.export(file_type="stl_ascii").encode()[:300], "cut short"),
        (b"version https://git-lfs.invalid/spec/v1\n".ljust(80), "git lfs pull"),
    ],
)
def test_a_damaged_mesh_is_not_taken_for_an_empty_one(data, cause, tmp_path):
    with pytest.raises(ConfigError, match=cause):
        read(tmp_path, "a.stl", data)


def test_a_collada_file_whose_scene_has_lost_its_geometry_is_refused(tmp_path):
    write_collada(file := tmp_path / "a.dae", CUBE)
    with pytest.raises(ConfigError, match="holds none of its triangles"):
        read(tmp_path, "a.dae", file.read_bytes().replace(b'url="#g"', b'url="#lost"'))


def test_an_obj_has_the_colours_of_its_material_file_and_may_have_quads(tmp_path):
    faces = "usemtl grün\nf 1 2 3 4\nusemtl rot\nf 1 2 3\nusemtl absent\nf 2 3 4\n"
    obj = f"mtllib skins\\Grün.mtl\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n{faces}".encode()
    mtl = "newmtl grün\nKd 0 1 0\nnewmtl rot\nKd 1 0 0\n".encode()
    parts = read(tmp_path, "a.obj", obj, **{"skins/grün.mtl": mtl})
    counts = {part.colour: len(part.triangles) for part in parts}
    assert counts == {(0, 1, 0, 1): 2, (1, 0, 0, 1): 1, None: 1}
