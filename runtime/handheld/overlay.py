"""What lies between the stage and the glass: a sign-in code, or the veil of the PIN."""

from collections.abc import Callable

from display.scene import Scene
from runtime.handheld.stage import Stage


class Overlay:
    """The stage's own scene is left as it is, so all is in place again when a layer lifts."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._layers: list[Callable[[Scene], Scene]] = []
        stage.veil = self._over

    @property
    def scene(self) -> Scene:
        return self._over(self._stage.scene)

    def add(self, layer: Callable[[Scene], Scene]) -> None:
        self._layers.append(layer)

    def redraw(self) -> None:
        self._stage.set()

    def _over(self, scene: Scene) -> Scene:
        for layer in self._layers:
            scene = layer(scene)
        return scene
