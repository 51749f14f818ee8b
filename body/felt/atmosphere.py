"""The colours that the agent surrounds itself with."""

from msgspec import Struct

from body.felt.curves import clamp
from body.felt.posture import Posture

Colour = tuple[int, int, int]

BLEND_FRAMES = 24


class Atmosphere(Struct, frozen=True):
    primary: Colour
    secondary: Colour
    dim: Colour
    background: Colour
    texture: str  # tells it apart where there is no colour


def _preset(colours: str, texture: str) -> Atmosphere:
    a, b, c, d = ((red, green, blue) for red, green, blue in map(bytes.fromhex, colours.split()))
    return Atmosphere(a, b, c, d, texture)


PRESETS = {
    "default": _preset("ff7a2e ffc861 7a3414 120603", "embers"),
    "mint_tea": _preset("3fcfa0 c4f5c8 17604f 03100d", "steam"),
    "therapeutic_blue": _preset("4a9bf5 b0e2ff 1c4580 030914", "ripples"),
    "lavender_calm": _preset("a98bf0 ecd2ff 4f3f85 0b0814", "sprigs"),
    "warm_amber": _preset("f5a623 ffe49a 6e480e 110a02", "honeycomb"),
    "peach_sunset": _preset("ff8570 ffd3a0 853a3c 14070a", "sunset"),
    "autumn_browns": _preset("bf6b32 edb95e 633719 0e0804", "leaves"),
    "neon_glow": _preset("ff2e9a 2ef2ff 3c7a12 0a0212", "grid"),
    "aurora_borealis": _preset("22d3dd 7dff9e 126655 020b12", "curtains"),
    "cherry_blossom": _preset("ff85b0 ffe0ea 80365a 13060c", "blossoms"),
    "ocean_depths": _preset("1c86bd 6fe3dc 0e4468 010812", "waves"),
    "midnight_galaxy": _preset("7248e8 ffe6a8 45348f 05030f", "stars"),
    "twilight_mist": _preset("a173b8 f0bcd0 4f3a63 0c0812", "mist"),
    "forest_greens": _preset("48a84a d2e67a 1e5526 030c05", "pines"),
}

FOR_POSTURE: dict[Posture, str] = {
    "listening": "therapeutic_blue",
    "speaking": "warm_amber",
    "straining": "twilight_mist",
    "processing": "warm_amber",
    "thinking": "therapeutic_blue",
    "yawning": "ocean_depths",
    "affectionate": "cherry_blossom",
    "alert": "default",
    "idle": "default",
}

_GLAD: Colour = (255, 200, 80)
_LOW: Colour = (96, 116, 176)
_MOST_TINT = 0.3


def mix(start: Colour, end: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(start, end, strict=True))
    return red, green, blue


def blend(start: Atmosphere, end: Atmosphere, share: float) -> Atmosphere:
    """`share` (0..1) of the way from one to the other. The texture changes halfway."""
    share = clamp(share)
    return Atmosphere(
        mix(start.primary, end.primary, share),
        mix(start.secondary, end.secondary, share),
        mix(start.dim, end.dim, share),
        mix(start.background, end.background, share),
        start.texture if share < 0.5 else end.texture,
    )


def tint(atmosphere: Atmosphere, valence: float) -> Atmosphere:
    """Golden in a good mood and slate in a low one. Only for an atmosphere that was not chosen."""
    cast = _GLAD if valence > 0 else _LOW
    dim, background = mix((0, 0, 0), cast, 0.4), mix((0, 0, 0), cast, 0.07)
    tinted = Atmosphere(cast, cast, dim, background, atmosphere.texture)
    return blend(atmosphere, tinted, min(abs(valence), 1.0) * _MOST_TINT)
