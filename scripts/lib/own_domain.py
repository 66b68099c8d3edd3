"""Usage: own_domain.py COMMAND...

Run COMMAND on loopback, with a ROS domain and a Gazebo partition that nothing else uses.
"""

import os
import signal
import sys
import uuid

WHY = "armgym: namespaces are not permitted here"

try:
    from armgym.ros.domains import LOCAL_ONLY, free_domain
except ImportError as error:
    sys.exit(f"{WHY}, and finding an unused ROS domain needs scripts/run or armgym's venv: {error}")

domain, lock = free_domain()
lock.set_inheritable(True)  # The domain is taken for as long as COMMAND runs.
print(f"{WHY}; using loopback and the unused ROS_DOMAIN_ID={domain} instead", file=sys.stderr)

os.environ.update(LOCAL_ONLY, ROS_DOMAIN_ID=str(domain))
os.environ.update(GZ_IP="127.0.0.1", GZ_PARTITION=f"armgym_{uuid.uuid4().hex}")
os.environ.pop("GZ_RELAY", None)
signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and COMMAND would inherit that.
os.execvp("env", ["env", "--", *sys.argv[1:]])  # `env` reports a missing command as a shell would.
