"""How video is reduced to a record for each second. A bundle holds these settings."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Preprocessing:
    flame_quantile: float = 0.96
    """Brightness and flicker are read at this quantile of the pixels. It is high enough to lie in
    a small flame, and low enough to pass over a burnt-in clock."""
    min_frames: int = 6
    """Flicker needs this many frames. A second with fewer borrows from those just before it."""
    frequency_patches: int = 8
    """The flicker frequency is measured on a grid with this many patches along each side."""
    codec_noise: int = 3
    """Grey levels (0 to 255) by which a frozen picture still changes as the encoder refines it."""
    fade_share: float = 0.85
    """The flame is fading if one half-second has under this share of the other's brightness."""
