import pytest

from armgym.errors import ConfigError
from armgym.model.packages import Packages
from support.bench_arm import save


@pytest.mark.parametrize(
    ("address", "file"),
    [
        ("package://parts/cap.stl", "export/urdf/parts/cap.stl"),
        ("package://parts/cap.stl", "export/parts/cap.stl"),
        ("package://parts/cap.stl", "parts/cap.stl"),
        ("package:///cap.stl", "export/urdf/cap.stl"),
        ("package://cap.stl", "export/urdf/cap.stl"),
        ("package://../parts/cap.stl", "export/parts/cap.stl"),
        ("package://export/parts/cap.stl", "export/parts/cap.stl"),
        ("package://Assembly1.SLDASM/parts/cap.stl", "export/parts/cap.stl"),
        ("model://export/parts/cap.stl", "export/parts/cap.stl"),
        ("..\\Parts\\Cap.STL", "export/parts/cap.stl"),
        ("package://parts/end%20cap.stl", "export/parts/end cap.stl"),
        ("file:///{}/parts/cap.stl", "parts/cap.stl"),
    ],
)
def test_an_address_leads_to_the_file_that_its_exporter_meant(address, file, tmp_path):
    description = save(tmp_path, "", {file: b""}, at="export/urdf/arm.urdf")
    found = Packages(description, {}).file(address.format(tmp_path))
    assert found.resolve() == tmp_path / file


def test_a_file_of_an_absent_package_is_not_taken_from_another_that_has_the_same_path(tmp_path):
    description = save(tmp_path, "", {"cell/meshes/base.stl": b""}, at="cell/urdf/arm.urdf")
    addresses = ["package://cell/meshes/base.stl", "package://gripper/meshes/base.stl"]
    with pytest.raises(ConfigError, match="cannot find the package 'gripper'"):
        Packages(description, {}).file(addresses[1], addresses)


def test_a_file_that_a_package_lacks_is_named(tmp_path):
    description = save(tmp_path, "", at="cell/urdf/arm.urdf")
    with pytest.raises(ConfigError, match=r"cell/base\.stl does not exist"):
        Packages(description, {}).file("package://cell/base.stl")
    with pytest.raises(ConfigError, match="of the package 'cell' does not exist"):
        Packages(description, {"cell": tmp_path / "typo"}).file("package://cell/base.stl")
