"""Build the mail service, its carriers, the listener and pairing, and join them to the core."""

import os
from collections import ChainMap
from dataclasses import dataclass
from functools import partial

from runtime.features.peers.broker import Broker
from runtime.features.peers.direct import Direct
from runtime.features.peers.guest import GuestAgent
from runtime.features.peers.guest_scheduler import GuestScheduler
from runtime.features.peers.home_assistant import HomeAssistant, last_will
from runtime.features.peers.listener import ListenerSwitch, PeerListener
from runtime.features.peers.mail_service import MailService
from runtime.features.peers.mqtt import MqttCarrier
from runtime.features.peers.open_routes import open_routes
from runtime.features.peers.pairing_screen import PairingScreen
from runtime.features.peers.pairing_window import PairingWindow
from runtime.features.peers.pauses import Pauses
from runtime.features.peers.seed_id import fingerprint
from runtime.features.peers.service import Peers
from runtime.features.peers.settings import Mqtt, Settings
from runtime.features.peers.tools import offer_tools
from runtime.host import Host


@dataclass(frozen=True, kw_only=True)
class Parts:
    mail_service: MailService
    broker: Broker | None
    listening: ListenerSwitch
    pairing_window: PairingWindow
    screen: PairingScreen


async def open_parts(host: Host, peers: Peers) -> Parts:
    pauses, board, in_service = host.process.tuning.of(Pauses), host.parts, host.settled.is_set
    routes = partial(open_routes, peers, in_service)
    listener = PeerListener(host.plan, main_url=host.state.daemon_url, routes=routes)
    mail = MailService(
        root=host.state.root,
        database=host.stores.database,
        clock=host.clock,
        inbox=host.inbox,
        config=host.config,
        addresses=listener.addresses,
        pauses=pauses,
    )
    await mail.open()
    mail.on_mail.append(host.news.tap)
    host.bus.listen(partial(mail.follow, host.tasks))
    host.network.on_change.append(lambda: host.network.online and mail.stir())
    host.on_close(mail.close)
    offer_tools(mail, host.agent.toolbox)

    before = board.simulator.pass_request if board.simulator else None
    direct = Direct(mail.receive_receipt, before=before)
    if settings := Settings.of(host.config).mqtt:
        mqtt = MqttCarrier(mail, broker := _broker(host, mail, settings, pauses), host.clock)
        host.run("peers' mail", partial(mail.courier.run, [direct, mqtt.carry], depot=mqtt.store))
    else:
        broker = None
        host.run("peers' mail", partial(mail.courier.run, [direct]))
    host.run("guests' line", partial(mail.consults.run, _guests(host, mail, pauses).answer))

    listening = ListenerSwitch(listener, book=mail.book, in_service=in_service, tasks=host.tasks)
    host.run("peers' listener", listening.follow)
    host.on_close(listening.close)

    window = PairingWindow(
        mail_service=mail,
        listening=listening.for_pairing,
        discovers=not board.simulator or "DBUS_SYSTEM_BUS_ADDRESS" in os.environ,
        has_buttons=lambda: bool(board.screen and not {"screen", "buttons"} & {*board.missing()}),
        pauses=pauses,
    )
    host.on_close(window.close)
    screen = PairingScreen(
        window=window,
        card=mail.card,
        stage=host.stage,
        navigator=host.navigator,
        consent=host.consent,
        tasks=host.tasks,
    )
    return Parts(
        mail_service=mail, broker=broker, listening=listening, pairing_window=window, screen=screen
    )


def _guests(host: Host, mail: MailService, pauses: Pauses) -> GuestScheduler:
    until_free = host.conversations.until_free
    agent = GuestAgent(
        name=host.config.agent.name,
        registry=host.chat.registry,
        tools=ChainMap(host.guests.toolbox.tools, host.agent.toolbox.tools),
        stores=host.stores,
        clock=host.clock,
        until_writable=partial(until_free, ""),  # only a hold on every conversation holds this one
    )
    return GuestScheduler(
        think=agent.answer,
        until_free=until_free,
        shares_the_model="chat" in host.plan.embedded,
        book=mail.book,
        bus=host.bus,
        on_network_change=host.network.on_change,
        offline_seconds=pauses.offline_guest,
    )


def _broker(host: Host, mail: MailService, settings: Mqtt, pauses: Pauses) -> Broker:
    # By the first key, so that the session and the login outlast a change of key.
    identity = fingerprint(mail.keys[0])
    broker = Broker(
        settings,
        identity,
        online=lambda: host.network.online,
        will=last_will(identity) if settings.home_assistant else None,
        pauses=pauses,
    )
    host.network.on_change.append(broker.stir)
    host.run("broker", broker.run)
    if settings.home_assistant:
        home = HomeAssistant(
            broker=broker,
            name=host.config.agent.name,
            database=host.stores.database,
            inbox=host.inbox,
            clock=host.clock,
            stage=host.stage,
            tap=host.news.tap,
        )
        host.inner.on_change.append(home.follow)
        host.body_monitor.on_feeling.append(home.follow)
        host.run("Home Assistant", home.run)
    return broker
