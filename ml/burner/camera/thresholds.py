"""The limits at which a view counts as moved or dirty. A reference view carries its own copy."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ViewThresholds:
    darkest_wall: float = 12.0
    """Nothing is judged against a wall that is darker than this, in grey levels from 0 to 255."""
    max_flicker: float = 0.08
    """A part of the picture is still if it flickers by under this share of its brightness."""
    min_scenery: float = 1.0
    """The least sum of squared gradients that counts as fixed scenery."""
    min_visible: float = 0.3
    """Scenery is judged only if flicker leaves this share of it in view."""
    min_correlation: float = 0.6
    """Scenery is recognised if its gradients correlate with the reference's by this much."""
    misfit_ratio: float = 0.82
    """The camera has moved if a movement leaves under this share of the misfit."""
    min_contrast: float = 0.35
    """Scenery is gone if it has under this share of its contrast, and no veil explains that."""
    covered_share: float = 0.005
    """The camera has moved if the edge of a new dark area takes up this share of the picture."""
    veil_levels: float = 4.0
    """A veil lifts black by at least this many grey levels,"""
    veil_share: float = 0.1
    """and by at least this share of the wall's brightness."""
    veiled_sharpness: float = 0.85
    """A veiled picture is dirty under this share of the reference's sharpness."""
    unveiled_sharpness: float = 0.6
    """Without a veil, it takes this much blur."""
    min_detail: float = 0.25
    """Sharpness is judged only with this share of the reference's coarse detail in view."""
    hysteresis: float = 1.15
    """A fault clears only when its measure is back inside the limit by this factor."""
    check_every_s: float = 2.0
    confirmations: float = 4.0
    """The condition changes after this many checks in a row have disagreed with it."""
