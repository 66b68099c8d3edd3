"""`import armgym as gym`: an env that runs in a worker process of its own, as in UniROS."""

import importlib
from functools import partial
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec, find_highest_version, get_env_id, parse_env_id

from armgym.workers import Worker

_DESCRIPTION = ("action_space", "observation_space", "metadata", "render_mode", "spec")


def make(id: str | EnvSpec, *arguments: Any, **keywords: Any) -> "ProxyEnv":
    """`gymnasium.make`, in a new process. Any id that is registered in this one will do."""
    spec = id if isinstance(id, EnvSpec) else _registration(id)
    return ProxyEnv(Worker(f"the worker of {spec.id}", partial(_Host, spec, arguments, keywords)))


def _registration(id: str) -> EnvSpec:
    """That of `Id` or `module:Id`. Without a version it is the latest, as in `gymnasium.make`."""
    module, _, id = id.rpartition(":")
    if module:
        importlib.import_module(module)
    namespace, name, version = parse_env_id(id)
    version = find_highest_version(namespace, name) if version is None else version
    return gymnasium.spec(get_env_id(namespace, name, version))


class ProxyEnv(gymnasium.Env[Any, Any]):
    """Stands in for the env in a worker, wrappers included.

    Other methods are called there, and other attributes are set there or copied from there.
    """

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        try:
            worker.receive()
            vars(self).update(worker.call("describe"))
        except BaseException:
            worker.close()
            raise

    @property
    def pid(self) -> int:
        """The worker's process id."""
        return self._worker.pid

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        """Reset the env. `np_random` here is for wrappers: the env keeps its own."""
        super().reset(seed=seed)
        return self._call("reset", seed=seed, options=options)

    def step(self, action: Any) -> Any:
        """Step the env."""
        return self._worker.call("step", action)

    def render(self) -> Any:
        """Render the env."""
        return self._call("render")

    def close(self) -> None:
        """Close the env and end the worker. It can be called twice."""
        try:
            if self._worker.idle:
                self._worker.call("close")
        finally:
            self._worker.close()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        is_method, value = self._worker.call("get", name)
        return partial(self._call, name) if is_method else value

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_") and name not in _DESCRIPTION:
            self._worker.call("set", name, value)
        if name.startswith("_") or name in (*_DESCRIPTION, "np_random"):
            super().__setattr__(name, value)

    def _call(self, name: str, /, *arguments: Any, **keywords: Any) -> Any:
        return self._worker.call("call", name, arguments, keywords)


class _Host:
    """The worker's side."""

    def __init__(self, spec: EnvSpec, arguments: Any, keywords: dict[str, Any]) -> None:
        self._env = gymnasium.make(spec, *arguments, **keywords)
        self.step, self._closed = self._env.step, False

    def describe(self) -> dict[str, Any]:
        return {name: getattr(self._env, name) for name in _DESCRIPTION}

    def get(self, name: str) -> tuple[bool, Any]:
        value = self._env.get_wrapper_attr(name)
        return (True, None) if callable(value) else (False, value)

    def set(self, name: str, value: Any) -> None:
        self._env.set_wrapper_attr(name, value)

    def call(self, name: str, arguments: Any, keywords: dict[str, Any]) -> Any:
        return self._env.get_wrapper_attr(name)(*arguments, **keywords)

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._env.close()
