"""Offer the weather tool. The rest of the code waits for its first call."""

from functools import partial
from typing import Any

from msgspec.structs import replace

from runtime.agent.tools.tool import Arguments, Caller, Tool
from runtime.agent.tools.web_request import SECONDS
from runtime.features.weather.settings import Settings
from runtime.host import Host


class WeatherArguments(Arguments, frozen=True):
    place: str = ""


async def start(host: Host) -> None:
    config, results = Settings.of(host.config).weather, host.paging.offered()
    assert config

    async def run(home: str | None, asked: WeatherArguments, caller: Caller) -> dict[str, Any]:
        from runtime.features.weather.forecast import SERVICE, Forecaster

        zone = str(host.clock.local().tzinfo)
        known = replace(config, place=home)
        forecaster = Forecaster(known, host.http, host.config.agent.language, zone)
        forecast = await forecaster.forecast(asked.place, caller)
        if caller.outside.brought:
            return results.of(SERVICE, forecast, caller)
        return {"from": SERVICE} | forecast

    def tool(home: str | None) -> Tool[WeatherArguments]:
        usual = " Default: home." if home else ""
        description = f'The weather, now and for 7 days. place: "town, region".{usual}'
        return Tool("weather", description, WeatherArguments, partial(run, home), 2 * SECONDS + 3)

    host.add_tool(tool(config.place))
    host.give_guests(tool(None), results.tool)
