"""`inro run`, with routes through which a scenario looks inside and moves what is underneath."""

import asyncio
import gc
import os
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

from starlette.responses import JSONResponse
from starlette.routing import Route

from runtime.cli.main import main as inro
from runtime.cli.main import skip_unused_libraries

ACTIONS = {}
_shifts = {}


def action(function):
    """Served as POST /api/soak/NAME, with the core and then the body's fields as its arguments."""
    ACTIONS[function.__name__] = function
    return function


@action
def census(host):
    from runtime.daemon import process_tuning

    gc.collect()
    process_tuning.give_back_memory()
    status = Path("/proc/self/status").read_text()
    return {
        "resident MB": _megabytes(status, "VmRSS:"),
        "peak MB": _megabytes(status, "VmHWM:"),
        "Python blocks": sys.getallocatedblocks(),
        "descriptors": len(os.listdir("/proc/self/fd")),  # noqa: PTH208
        "threads": threading.active_count(),
        "tasks": len(asyncio.all_tasks()),
    }


@action
def is_idle(host):
    positions = host.services["background"].background
    return all(each.state not in ("running", "waiting") for each in positions)


@action
def modules(host):
    return [name for name, module in sys.modules.items() if module]


@action
def step_clock(host, seconds, really_pass=False):
    """The machine's clock is not ours to set, so this moves what the whole process reads of it."""
    _shift(time, "time", seconds)
    if really_pass:
        _shift(host.clock, "uptime", seconds)
    host.clock.stepped()


def _shift(owner, name, seconds):
    true, earlier = _shifts.get(name) or (getattr(owner, name), 0)
    _shifts[name] = true, earlier + seconds
    setattr(owner, name, lambda: true() + earlier + seconds)


def _megabytes(status, field):
    return round(int(status.partition(field)[2].split()[0]) / 1024, 1)


def main():
    skip_unused_libraries()  # as the command does, before its imports
    from runtime.daemon import opening

    def with_probe(host, services, trial):
        async def act(request):
            probed = SimpleNamespace(**vars(host), services=services)
            return JSONResponse(
                ACTIONS[request.path_params["name"]](probed, **await request.json())
            )

        return [Route("/api/soak/{name}", act, methods=["POST"]), *usual(host, services, trial)]

    usual, opening.all_routes = opening.all_routes, with_probe
    inro()


if __name__ == "__main__":
    main()
