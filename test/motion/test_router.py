import numpy as np
import pytest

from armgym.core import Setup
from armgym.errors import ActionError
from armgym.model.safety import SAFE
from armgym.motion import NoRouteError, Router
from armgym.settings.options import Options
from support.routes import POST, assert_route, posed, random_poses, real_setup

SETUP = real_setup()
ROBOT = SETUP.robot
HOME, SLEEP = ROBOT.home, ROBOT.sleep


@pytest.fixture(scope="module", params=[False, pytest.param(True, marks=pytest.mark.moveit)])
def router(request):
    with Router(SETUP, moveit=request.param) as router:
        assert bool(router.planner) == request.param
        yield router


def test_homing_and_parking_work_from_200_random_poses(router):
    for start in random_poses(SETUP, 200):
        assert_route(SETUP, router.safety, start, HOME, router.route(start, HOME))
        assert_route(SETUP, router.safety, start, SLEEP, router.route(start, SLEEP), exempt=SLEEP)


def test_an_arm_that_rests_near_sleep_at_any_waist_angle_homes_and_parks(router):
    rng = np.random.default_rng(0)
    for waist in [0.0] * 20 + [*np.linspace(-3.14, 3.14, 41)]:
        start = posed(SLEEP, *posed(SLEEP, waist)[:5] + rng.uniform(-0.05, 0.05, 5))
        for goal in HOME, SLEEP:
            assert_route(SETUP, router.safety, start, goal, router.route(start, goal), exempt=SLEEP)


def test_a_move_that_was_interrupted_anywhere_can_go_either_way(router):
    for start in router.route(HOME, SLEEP):
        for goal in HOME, SLEEP:
            assert_route(SETUP, router.safety, start, goal, router.route(start, goal), exempt=SLEEP)


def test_an_arm_that_lies_on_the_table_is_lifted_home(router):
    start = posed(HOME, 0.4, 1.1, 0.0, -0.55)
    assert router.safety.gaps([start])[0, 6:].min() < -0.005
    assert_route(SETUP, router.safety, start, HOME, router.route(start, HOME))


def test_a_joint_just_beyond_its_limit_is_never_sent_beyond_it():
    router, start = Router(SETUP, moveit=False), posed(SLEEP, 0, -1.9, 1.56)
    assert start[1] < ROBOT.lower[1]
    assert_route(SETUP, router.safety, start, HOME, router.route(start, HOME), exempt=SLEEP)


def test_an_implausible_start_is_refused():
    with pytest.raises(NoRouteError, match="beyond its limit"):
        Router(SETUP, moveit=False).route(posed(HOME, *[-np.pi] * 5), HOME)


def test_the_gripper_stays_as_it_is_and_the_arguments_are_not_changed():
    start, goal = posed(HOME, 1, 0, 0, 0, 0, 0.7, 0.03, -0.03), HOME.copy()
    route = Router(SETUP, moveit=False).route(start, goal)
    assert (route[:, 5:] == (0.7, 0.03, -0.03)).all()
    assert (goal == HOME).all()


@pytest.mark.parametrize("pose", [HOME, SLEEP])
def test_an_arm_that_is_there_gets_one_target(pose):
    np.testing.assert_array_equal(Router(SETUP, moveit=False).route(pose, pose), [pose])


def test_a_route_starts_and_stops_gently_and_does_not_dawdle():
    start = posed(HOME, 1.5)
    route = np.vstack([start, Router(SETUP, moveit=False).route(start, HOME)])
    speed = np.linalg.norm(np.diff(ROBOT.kinematics.ee_position(route), axis=0), axis=1) / 0.1
    assert max(speed[0], speed[-1]) < 0.03
    assert abs(np.diff(speed)).max() < 0.06
    assert 0.75 * 0.25 < np.median(speed) <= 0.8 * 0.25


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"action_speed": 0.03},
        {"environment_loop_rate": 50},
        {"config": {"max_joint_delta": 0.02}},
    ],
)
def test_routes_keep_the_pace_of_any_timing(options):
    setup = Setup.load(Options(**options))
    router = Router(setup, moveit=False)
    for start in random_poses(setup, 10):
        route = router.route(start, HOME)
        assert_route(setup, router.safety, start, HOME, route)


@pytest.mark.parametrize("start", [posed(HOME, 1.2), posed(HOME, 1.2, -1.2, 1.2)])
def test_without_moveit_a_detour_passes_a_post(start):
    setup = real_setup(POST)
    router = Router(setup, moveit=False)
    assert router.safety.check([start], [HOME], workspace=False)[0] != SAFE
    assert_route(setup, router.safety, start, HOME, router.route(start, HOME))


def test_a_blocked_route_names_the_rule_and_what_to_do():
    wall = {"name": "the wall", "position": [0.62, 0, 0.5], "size": [1, 0.02, 1]}
    router = Router(real_setup(wall, min_joint_pos=[-3, -0.1, -0.1, -0.1, -3]), moveit=False)
    with pytest.raises(NoRouteError, match=r"would hit the wall \(self_collision\); move what"):
        router.route(posed(HOME, 1), posed(HOME, -1))


def test_the_sleep_pose_is_not_exempt_from_obstacles():
    # The fingertips come within the margin of it only in the last stretch.
    coin = {"name": "the coin", "position": [0.14, 0, 0.025], "size": [0.04, 0.08, 0.05]}
    router = Router(real_setup(coin), moveit=False)
    with pytest.raises(NoRouteError, match=r"into the sleep pose: .* would hit the coin"):
        router.route(HOME, SLEEP)


def test_a_resting_arm_does_not_leave_through_an_obstacle():
    lid = {"name": "the lid", "position": [-0.1, 0, 0.2], "size": [0.1, 0.4, 0.02]}
    router = Router(real_setup(lid), moveit=False)
    with pytest.raises(NoRouteError, match="would hit the lid"):
        router.route(SLEEP, HOME)


def test_only_the_sleep_pose_itself_is_an_exempt_goal():
    with pytest.raises(NoRouteError, match=r"would hit rx200/.*choose another goal"):
        Router(SETUP, moveit=False).route(HOME, posed(SLEEP, 0, -1.79))


def test_a_goal_outside_the_limits_is_refused():
    with pytest.raises(NoRouteError, match=r"shoulder at 1\.5; choose one from -1\.83 to 1\.24"):
        Router(SETUP, moveit=False).route(HOME, posed(HOME, 0, 1.5))


@pytest.mark.parametrize("pose", [posed(HOME, np.nan), posed(HOME, np.inf), HOME[:5], [HOME]])
def test_a_malformed_pose_is_refused(pose):
    router = Router(SETUP, moveit=False)
    for start, goal in (pose, HOME), (HOME, pose):
        with pytest.raises(ActionError, match="finite and of shape"):
            router.route(start, goal)
