"""Where a face is, how it is turned and how large it is."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.spatial.transform import Rotation

from shapemetric.support.arrays import FloatArray

#: The typical sizes of a turn (radians), a shift (mm) and a growth, which damp the fits' steps.
STEP_SIZES = np.array([0.3, 0.3, 0.3, 10, 10, 10, 0.15])


@dataclass(frozen=True)
class Frame:
    """Takes a point p of the template to ``origin + scale * axes @ p``.

    All three may have a leading axis, for several frames at once.
    """

    origin: FloatArray
    axes: FloatArray
    scale: FloatArray

    def __getitem__(self, index: Any) -> Self:
        return type(self)(self.origin[index], self.axes[index], self.scale[index])

    def place(self, points: FloatArray) -> FloatArray:
        """Template points (3, n) in the mesh's coordinates."""
        return (self.scale[..., None, None] * self.axes) @ points + self.origin[..., None]

    def local(self, vertices: FloatArray) -> FloatArray:
        """Mesh vertices (n, 3) in the template's coordinates."""
        return (vertices - self.origin) @ (self.axes / self.scale)

    def then(self, inner: Self) -> Self:
        """The frame that ``inner`` is, when it is given in this one's coordinates."""
        origin = self.place(inner.origin[..., None])[..., 0]
        return type(self)(origin, self.axes @ inner.axes, self.scale * inner.scale)

    def moved(self, step: FloatArray) -> Self:
        """After a turn, a shift and a growth, all in the template's coordinates."""
        turn = Rotation.from_rotvec(step[..., :3]).as_matrix()
        return self.then(type(self)(step[..., 3:6], turn, np.exp(step[..., 6])))
