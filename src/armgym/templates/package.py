"""Write a new Python package into a folder that did not exist."""

import contextlib
import keyword
import re
import shutil
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from string import Template

from armgym.errors import ConfigError

FILES = Path(__file__).with_name("files")


class Package:
    """A package called `name`, in a folder of that name in `parent`.

    Attributes:
        folder: That folder.
        source: Where its modules go.
        title: The name as its classes and ids begin: `MyTask` for `my_task`.
    """

    def __init__(self, name: str, parent: Path) -> None:
        if not re.fullmatch(r"(?=.{1,40}$)[a-z][a-z0-9]*(_[a-z0-9]+)*", name):
            raise ConfigError(
                f"{name!r:.80} cannot name a package: use up to 40 small letters, digits and "
                "single underscores, beginning with a letter, such as my_task"
            )
        self.name, self.title = name, "".join(map(str.capitalize, name.split("_")))
        self.folder = parent / name
        self.source = self.folder / "src" / name

    @contextlib.contextmanager
    def creating(self) -> Iterator[None]:
        """Make the folder, and remove it again if the `with` block fails."""
        try:
            self.folder.mkdir()
        except OSError as error:
            raise ConfigError(f"cannot create {self.folder}: {error.strerror}") from None
        try:
            module = find_spec(self.name)  # the new folder itself is found with no origin
            if keyword.iskeyword(self.name) or (module and module.origin):
                raise ConfigError(f"{self.name!r} is a Python keyword or module; pick another")
            self.source.mkdir(parents=True)
            yield
        except BaseException as error:
            shutil.rmtree(self.folder)
            if isinstance(error, OSError):
                raise ConfigError(f"cannot write {self.folder}: {error}") from None
            raise

    def write(self, target: Path, template: str, **values: str) -> None:
        """Fill in one of the files in `FILES`. The values go in as they are."""
        text = Template((FILES / f"{template}.in").read_text("utf-8"))
        target.parent.mkdir(exist_ok=True)
        target.write_text(text.substitute(values, name=self.name, title=self.title), "utf-8")

    def write_outline(self, kind: str, test: str, **values: str) -> None:
        """The files that a `task` and a `robot` both have. `test` is the test's template."""
        self.write(self.folder / "pyproject.toml", "pyproject.toml")
        self.write(self.folder / "README.md", f"{kind}/README.md", **values)
        self.write(self.source / "__init__.py", f"{kind}/__init__.py", **values)
        self.write(self.folder / "test" / f"test_{self.name}.py", test, **values)
