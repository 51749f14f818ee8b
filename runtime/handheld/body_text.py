"""GET /api/body as a page of plain text."""

from typing import Any

_ABOUT = ("source", "age", "available", "stale", "missing")


def body_text(body: dict[str, dict[str, Any]]) -> str:
    lines = []
    for name, section in body.items():
        stale = ", stale" if section.get("stale") and section["available"] else ""
        title = "USB" if name == "usb" else name.capitalize()
        lines.append(f"{title}  ({section['source']}, {section['age']:.0f} s ago{stale})")
        lines += [
            f"  {key.replace('_', ' ').removesuffix(' bytes'):<20}{_value(key, value)}"
            for key, value in section.items()
            if key not in _ABOUT and value not in (None, [], ())
        ]
    if missing := body["device"]["missing"]:
        lines += ["Missing", *(f"  {part:<20}{why}" for part, why in missing.items())]
    return "\n".join(lines)


def _value(key: str, value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if key.endswith("_bytes"):
        return f"{value / 1e9:.1f} GB"
    if key == "devices":
        return ", ".join(f"{device['name']} ({device['id']})" for device in value)
    return f"{value:g}" if isinstance(value, float) else str(value)
