import pytest

pytest.importorskip("stable_baselines3")

import argparse

from armgym.cli.train import add_env_options, env_arguments
from armgym.envs.episodes import Episodes
from armgym.errors import ConfigError
from armgym.tasks import Task
from armgym.tasks.reach import Reach
from armgym.training.env_arguments import make
from armgym.training.recipe import Recipe
from support.reach import PLAIN

pytestmark = pytest.mark.train

LATE = {"config": {"randomisation": {"action_delay": [0, 1]}}}


class Still(Task):
    def reset(self, env, rng, options):
        pass

    def observe(self):
        return {"tip": self.arm.ee_position()}

    def judge(self):
        raise NotImplementedError


def recipe_of(task=Reach, settings=None, **arguments):
    return Recipe.load("sac", Episodes(task, 1, arguments).task, settings)


def from_text(text, tmp_path):
    (tmp_path / "mine.yaml").write_text(text)
    return recipe_of(settings=tmp_path / "mine.yaml")


def from_command_line(*pairs):
    add_env_options(parser := argparse.ArgumentParser())
    return env_arguments(parser.parse_args([f"--env-arg={pair}" for pair in pairs]))


@pytest.mark.parametrize(
    ("task", "arguments", "expected"),
    [
        (Reach, {}, (7500, 50, 10, 0.9, 1)),
        (Reach, {"simple_dense_reward": True}, (7500, 50, 0.1, 0.9, 1)),
        (Reach, {"goal_conditioned": True, **LATE}, (7500, 50, 1, 0.9, 1)),
        (Reach, LATE, (15000, 100, 10, 0.95, 3)),
        (Reach, {"observation_mode": "rgb+state", **LATE}, (15000, 100, 10, 0.95, 1)),
        (Still, LATE, (7500, None, 0.1, 0.9, 1)),
    ],
)
def test_each_kind_of_env_has_its_own_recipe(task, arguments, expected):
    recipe = recipe_of(task, **arguments)
    learner = recipe.arguments["gamma"], recipe.arguments.get("n_steps", 1)
    assert (recipe.steps, recipe.episode_steps, recipe.reward_unit, *learner) == expected


def test_a_tasks_recipe_comes_between_the_defaults_and_the_users_settings():
    recipe = {"steps": 11, "units": {"tip": 0.5}, "far": {"steps": 12}, "near": {"steps": 13}}

    class Own(Still):
        training_recipe = recipe

        def recipe_sections(self):
            return {"far": True, "near": False}

    assert (recipe_of(Own).steps, recipe_of(Own).units["tip"]) == (12, 0.5)
    assert recipe_of(Own, {"far": {"steps": 14}, "near": {"steps": 15}}).steps == 14


def test_one_file_of_settings_serves_several_tasks():
    settings = {"reach": {"steps": 5}, "sac": {"bonus": {"network": [4]}}}
    settings["units"] = {"goal_distance": 0.2}
    assert (recipe_of(Reach, settings).steps, recipe_of(Reach, settings).network) == (5, (4,))
    assert (recipe_of(Still, settings).steps, recipe_of(Still, settings).network) == (
        7500,
        (64, 64),
    )
    with pytest.raises(ConfigError, match="did you mean 'bonus'"):
        recipe_of(Reach, {"bonsu": {"steps": 5}})


def test_numbers_are_numbers_however_they_are_written(tmp_path):
    recipe = from_text(
        """
        steps: 4e2
        network: ["32", 1e1]
        reach:  # nothing yet
        sac:
          arguments: {tau: 5e-3, buffer_size: 1e5, batch_size: "64", learning_starts: 1.0e+3,
            gamma: '0.97', ent_coef: 1E-1, replay_buffer_kwargs: {n_sampled_goal: "8"}}
        """,
        tmp_path,
    )
    assert (recipe.steps, recipe.network) == (400, (32, 10))
    expected = {"tau": 0.005, "buffer_size": 100_000, "batch_size": 64, "learning_starts": 1000}
    expected |= {"gamma": 0.97, "ent_coef": 0.1, "replay_buffer_kwargs": {"n_sampled_goal": 8}}
    assert repr({key: recipe.arguments[key] for key in expected}) == repr(expected)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("arguments:\n  gamma: 0,97", "gamma: write a number with a decimal point"),
        ("arguments: {gamma: 0,97}", "gamma: .* not 0,97"),
        ("arguments: {tau: 0,005, gamma: 0.9}", "tau: .* not 0,005"),
        ("arguments:\n  ent_coef: auto_0,1", "ent_coef: .*decimal point"),
        ("steps: 100,000", "steps: .*no comma"),
        ("reach: 50", "reach should hold keys"),
        ("steps: yes", "steps: should be a whole number"),
        ("arguments: {gamma: 97}", "gamma should be less than or equal to 1"),
        ("arguments: {gamma: .nan}", "gamma should be"),
        ("arguments: {batch_size: 1.5}", "batch_size should be a valid integer"),
        ("multiplied_by: {ee_position: goal_distanse}", "did you mean 'goal_distance'"),
    ],
)
def test_a_wrong_value_is_refused_by_its_key(text, words, tmp_path):
    with pytest.raises(ConfigError, match=words):
        from_text(text, tmp_path)


@pytest.mark.parametrize(("steps", "coefficient"), [("1e2", "4e-2"), ("'100'", '"0.04"')])
def test_numbers_are_numbers_in_the_envs_arguments(steps, coefficient):
    box = "{name: '12', position: [5e-1, 0, 0], size: [1e-2, 1e-2, 1e-2]}"
    config = f"config={{image_size: [{steps}, 010], obstacles: [{box}]}}"
    given = from_command_line(f"max_episode_steps={steps}", f"delta_coeff={coefficient}", config)
    env = make(PLAIN, given)
    setup = env.unwrapped.arm.setup
    assert (env.spec.max_episode_steps, setup.options.delta_coeff) == (100, 0.04)
    assert (setup.config.image_size, setup.config.obstacles[0].name) == ((100, 10), "12")


@pytest.mark.parametrize(
    ("pair", "words"),
    [
        ("delta_coeff=0,04", "delta_coeff: .*decimal point"),
        ("config={table_z: 0,04}", "table_z: .*decimal point"),
        ("config=" + "[" * 5000, "config.*nested"),
        ("config={table_z: 0, table_z: 1}", "given twice"),
    ],
    ids=["comma", "nested comma", "deep", "twice"],
)
def test_a_wrong_argument_of_the_env_is_refused_by_its_key(pair, words):
    with pytest.raises(ConfigError, match=words):
        from_command_line(pair)
