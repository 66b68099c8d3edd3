import numpy as np
import pytest
import trimesh

from armgym.errors import ConfigError
from armgym.model import mesh_files
from armgym.model.meshes import Mesh
from armgym.model.shapes import pose
from support.vendor import outside, write_collada


def saved(shape, folder):
    shape.export(folder / "part.stl")
    return Mesh("link", folder / "part.stl", (1, 1, 1), pose())


def elbow():
    upright = trimesh.creation.box(bounds=[(0, 0, 0), (0.04, 0.04, 0.4)])
    return upright + trimesh.creation.box(bounds=[(0.04, 0, 0.36), (0.3, 0.04, 0.4)])


SHAPES = {
    "elbow": elbow(),
    "leaning bar": trimesh.creation.box((0.03, 0.05, 0.4), pose(rpy=(0.5, 0, 0))),
    "drum": trimesh.creation.cylinder(0.1, 0.05),
    "ball": trimesh.creation.icosphere(radius=0.1),
    "ring": trimesh.creation.torus(0.2, 0.02),
    "one triangle": trimesh.Trimesh([(0, 0, 0), (1, 0, 0), (0, 1, 0)], [(0, 1, 2)]),
}


@pytest.mark.parametrize("name", SHAPES)
def test_the_boxes_hold_every_point_of_the_surface(name, tmp_path):
    shape, where = SHAPES[name], pose((1, 2, 3), (0.1, 0.2, 0.3))
    boxes = Mesh("link", saved(shape, tmp_path).path, (1, -1, 1), where).boxes()
    points = np.vstack([shape.vertices, trimesh.sample.sample_surface(shape, 5000, seed=0)[0]])
    assert outside(trimesh.transform_points(points * (1, -1, 1), where), boxes).max() < 1e-6


@pytest.mark.parametrize("name", ["elbow", "leaning bar"])
def test_the_boxes_follow_a_bent_or_leaning_link_that_one_upright_box_would_not(name, tmp_path):
    shape = SHAPES[name]
    assert shape.extents.prod() > 4 * shape.volume
    assert sum(box.size.prod() for box in saved(shape, tmp_path).boxes()) < 1.4 * shape.volume


def test_the_corners_round_a_drum_stand_out_by_an_eighth_of_its_radius_at_most(tmp_path):
    for box in saved(SHAPES["drum"], tmp_path).boxes():
        assert np.hypot(*box.size[:2]) / 2 < 0.1125


def test_a_collada_files_unit_scene_and_colour_count_and_its_up_axis_does_not(tmp_path):
    write_collada(tmp_path / "bar.dae", trimesh.creation.box((2, 4, 20)), lift=10)
    ((triangles, colour),) = Mesh("link", tmp_path / "bar.dae", (1, 1, 2), pose()).parts()
    np.testing.assert_allclose(triangles.min(axis=(0, 1)), (-0.01, -0.02, 0))
    np.testing.assert_allclose(triangles.max(axis=(0, 1)), (0.01, 0.02, 0.4))
    assert colour == (0, 1, 0, 1)


def test_an_edited_mesh_is_read_again(tmp_path):
    for side in (0.1, 0.2):
        (box,) = saved(trimesh.creation.box([side] * 3), tmp_path).boxes()
        np.testing.assert_allclose(box.size, side, 1e-6)


@pytest.mark.parametrize("suffix", mesh_files.FORMATS)
def test_a_file_that_is_no_mesh_is_refused_by_name(suffix, tmp_path):
    (file := tmp_path / f"pointer{suffix}").write_text("version 1\nsize 123\n")
    with pytest.raises(ConfigError, match=file.name):
        Mesh("link", file, (1, 1, 1), pose()).boxes()


def test_a_mesh_past_the_size_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.stl").open("wb") as file:
        file.truncate(mesh_files.MAX_FILE_BYTES + 1)
    with pytest.raises(ConfigError, match="64 MiB"):
        mesh_files.check(tmp_path / "huge.stl")
