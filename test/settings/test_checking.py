import pytest

from armgym.errors import ConfigError
from armgym.settings.checking import read_yaml
from armgym.settings.config import Config


def nested_aliases(levels, width, item="*a{}", brackets="[{}]"):
    lines = [
        f"a{n + 1}: &a{n + 1} " + brackets.format(",".join([item.format(n)] * width))
        for n in range(levels)
    ]
    return "\n".join(["a0: &a0 {x: 1}", *lines])


PAST_A_LIMIT = {
    "aliases of aliases": (nested_aliases(10, 9), "1 MiB"),
    "merges of merges": (nested_aliases(10, 9, brackets="{{<<: [{}]}}"), "1 MiB"),
    "aliases of a long text": (f"a: &a {'x' * 10_000}\nb: [{'*a,' * 1000}]", "1 MiB"),
    "a chain of aliases": (nested_aliases(1000, 1), "32 levels"),
    "an alias in its own anchor": ("obstacles: &a [*a]", "32 levels"),
    "brackets": ("obstacles: " + "[" * 5000 + "]" * 5000, "32 levels"),
    "digits": ("table_z: " + "9" * 5000, "table_z should be a finite number"),
    "hexadecimal digits": ("table_z: 0x" + "f" * 5000, "table_z should be a valid number"),
    "a wrong tag": ("table_z: !!int one", "cannot read .*'one'"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused_by_that_limit(name, tmp_path):
    text, message = PAST_A_LIMIT[name]
    (file := tmp_path / "config.yaml").write_text(text)
    with pytest.raises(ConfigError, match=message):
        Config.load(file, "rx200", {})


def test_a_no_break_space_from_a_web_page_is_named(tmp_path):
    (file := tmp_path / "config.yaml").write_text("a:\N{NO-BREAK SPACE}1\nb: 2\n", "utf-8")
    with pytest.raises(ConfigError, match="no-break space"):
        read_yaml(file)


def test_ordinary_aliases_and_merges_are_read(tmp_path):
    (file := tmp_path / "config.yaml").write_text("a: &a {x: 1, y: []}\nb: {<<: *a, x: 2}\nc: *a")
    assert read_yaml(file) == {
        key: {"x": x, "y": []} for key, x in zip("abc", (1, 2, 1), strict=True)
    }
