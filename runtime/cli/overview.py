"""The commands by topic, as `inro --help` and the manual list them."""

import click

TOPICS = {
    "Start": {
        "setup": "Choose a name, a board and services",
        "run": "Run the daemon, which most commands talk to",
        "link": "Print a link to the web page",
        "doctor": "Test each part, and say how to fix it",
    },
    "Talk": {
        "chat": "Talk in the terminal",
        "say": "Say one thing and print the reply",
        "compact": "Make room in a long conversation",
        "new": "Start the conversation afresh",
        "export": "Print a whole conversation",
    },
    "Look inside": {
        "status": "Show its mood, emotions and needs",
        "memory": "Search, read, undo or erase what it remembers",
        "body": "Show the battery, network, USB and missing parts",
        "screenshot": "Save what the screen shows",
        "usage": "Show tokens and cost",
        "models": "List each provider's chat models",
    },
    "Connect": {
        "wifi": "List, add and remove Wi-Fi networks",
        "telegram": "Pair your Telegram account",
        "peers": "Pair with other agents, and manage them",
        "sign-ins": "List browsers, or sign them out",
        "pin": "Set or clear the PIN of the buttons",
    },
    "Maintain": {
        "config": "Check the config file",
        "backup": "Write the whole agent to one file",
        "restore": "Bring an agent back from a backup",
        "update": "Install a signed release",
        "agents": "Run further agents on this board",
        "completion": "Print a script for Tab completion",
    },
}


def write_topics(formatter: click.HelpFormatter) -> None:
    width = max(len(name) for commands in TOPICS.values() for name in commands)
    for topic, commands in TOPICS.items():
        with formatter.section(topic):
            formatter.write_dl([(name.ljust(width), does) for name, does in commands.items()])
    formatter.write_paragraph()
    formatter.write_text("For more on one of them: inro COMMAND --help")
