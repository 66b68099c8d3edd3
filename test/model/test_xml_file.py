"""XML as it is really written, and xacro within its limits."""

from xml.etree.ElementTree import canonicalize

import pytest

from armgym.errors import ConfigError
from armgym.model import xacro_process
from armgym.model.robot import Robot
from support.bench_arm import arm, save, waist
from support.vendor import robot_of

XACRO = '<robot xmlns:xacro="http://www.ros.org/wiki/xacro" '
PLUGIN = "<gazebo><plugin><parameters>$(find absent)/gains.yaml</parameters></plugin></gazebo>"
PREFIXED = '<gazebo><sensor name="probe" gz:type="probe"/><sensor:camera/></gazebo>'


def with_xacro(text):
    return arm(more=text).replace("<robot ", XACRO)


SAME_ARM = {
    "default namespace": arm().replace("<robot ", '<robot xmlns="http://example.org/arms" '),
    "default namespace in xacro": with_xacro('<xacro:arg name="a" default=""/>').replace(
        "<robot ", '<robot xmlns="http://example.org/arms" '
    ),
    "undeclared prefixes": arm(more=PREFIXED),
    "undeclared prefixes and an expression": arm(more=PREFIXED, yaw=waist("0 0 ${6 / 100}")),
    "byte order mark": "\ufeff" + arm(),
    "blank line before the declaration": '\n <?xml version="1.0"?>' + arm(),
    "absent package in a dropped tag": arm(more=PLUGIN),
    "the same in xacro": with_xacro(
        f'{PLUGIN}<xacro:include filename="$(find absent)/a.xacro" optional="true"/>'
    ),
    "line breaks between numbers": arm(yaw=waist(" 0\n\t0  6E-2 ")),
}


@pytest.mark.parametrize("name", SAME_ARM)
def test_the_form_of_the_xml_does_not_change_the_arm(name, tmp_path):
    odd, plain = (robot_of(save(tmp_path, text)).urdf for text in (SAME_ARM[name], arm()))
    assert canonicalize(odd) == canonicalize(plain)


@pytest.mark.parametrize("encoding", ["utf-16", "windows-1252"])
def test_a_declared_encoding_is_read(encoding, tmp_path):
    text = f'<?xml version="1.0" encoding="{encoding}"?>' + arm().replace("yaw", "Hüfte")
    (file := tmp_path / "arm.urdf").write_text(text, encoding)
    assert robot_of(file).joints[0] == "Hüfte"


def test_find_knows_a_folder_beside_the_file(tmp_path):
    included = b'<robot xmlns:xacro="x"><xacro:property name="z" value="0.07"/></robot>'
    text = arm(yaw='<xacro:include filename="$(find parts)/a.xacro"/>' + waist("0 0 ${z}"))
    robot = robot_of(save(tmp_path, text, {"parts/a.xacro": included}))
    assert robot.kinematics.tree.origin[0, 2, 3] == 0.07


def nested_macros(levels):
    macros = [
        f'<xacro:macro name="m{n + 1}">{f"<xacro:m{n}/>" * 10}</xacro:macro>' for n in range(levels)
    ]
    return f'<xacro:macro name="m0"><link name="x"/></xacro:macro>{"".join(macros)}<xacro:m8/>'


ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
REFUSED = {
    "nested macros": (with_xacro(nested_macros(8)), f"{xacro_process.MAX_CPU_SECONDS} s of CPU"),
    "a huge value": (arm(yaw=waist("${'0' * 10**10}")), "1 GiB of memory"),
    "a huge result": (arm(yaw=waist("${'0' * 10**7}")), "4 MiB"),
    "a file that includes itself": (
        with_xacro('<xacro:include filename="arm.urdf"/>'),
        "without end",
    ),
    "nested entities": (f'<!DOCTYPE r [<!ENTITY e0 "x">{ENTITIES}]><robot name="&e10;"/>', "limit"),
    "nested tags": (with_xacro("<xacro:a>" * 5000 + "</xacro:a>" * 5000), "nested too deeply"),
    "many links": (arm(more="".join(f'<link name="l{n}"/>' for n in range(500))), "limit is 500"),
    "an absent package": (
        with_xacro('<xacro:include filename="$(find absent)/a.xacro"/>'),
        "cannot find the package 'absent'",
    ),
    "an argument with no value": (arm(yaw=waist("0 0 $(arg z)")), "argument 'z' has no value"),
    "an unknown property": (arm(yaw=waist("0 0 ${z}")), "name 'z' is not defined"),
    "a decimal comma": (
        arm(yaw=waist("0 0 0,06")),
        "joint 'yaw', the xyz of <origin> .* '0 0 0,06'",
    ),
    "not a number": (arm(yaw=waist("0 0 nan")), "3 finite numbers"),
    "only macros": (f'{XACRO}><xacro:macro name="arm"/></robot>', "it has no links"),
    "SDF": ("<sdf/>", "holds <sdf>"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_the_cause_of_a_refusal_is_named_once_in_one_line(name, tmp_path):
    text, cause = REFUSED[name]
    with pytest.raises(ConfigError, match=cause) as refusal:
        robot_of(save(tmp_path, text))
    message = str(refusal.value)
    assert message.count("cannot find") <= 1
    assert "<class" not in message
    assert "\n" not in message


def test_the_shipped_arm_and_a_plain_urdf_start_no_process(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.executable", "/absent")
    assert (Robot("rx200").dof, robot_of(save(tmp_path, arm())).dof) == (5, 4)
