"""The views that burner models are tested on, for video of 320x192 pixels."""

from typing import NamedTuple

from ml.burner.camera.view_condition import ViewCondition
from tests.altered_views import alter

VIEW_S, NEIGHBOUR_S = 420, 200


class Alteration(NamedTuple):
    filters: str = ""
    condition: ViewCondition | None = ViewCondition.OK
    """None where more than one answer would be fair."""
    neighbour: str = ""
    """The filters that place a steady flame in the picture."""

    def apply(self, video, steady_video, target, seconds=VIEW_S):
        neighbour = self.neighbour and (steady_video, NEIGHBOUR_S, self.neighbour)
        return alter(video, target, self.filters, seconds=seconds, neighbour=neighbour)


DIRTY, MOVED = ViewCondition.DIRTY, ViewCondition.MOVED
TEN_VIEWS = {
    "as trained": Alteration(),
    "knocked by 5%": Alteration("pad=336:202:16:10,crop=320:192:0:0", MOVED),
    "knocked by 10%": Alteration("pad=352:212:32:20,crop=320:192:0:0", MOVED),
    "darker": Alteration("lutyuv=y=16+(val-16)*0.6:u=128+(val-128)*0.6:v=128+(val-128)*0.6"),
    "brighter": Alteration("colorchannelmixer=rr=1.3:gg=1.3:bb=1.3"),
    "fouled": Alteration("gblur=sigma=5,lutyuv=y=30+(val-16)*0.7", DIRTY),
    "colour lost": Alteration("hue=s=0"),
    "8 frames a second": Alteration("fps=8"),
    "5 frames a second": Alteration("fps=5"),
    "a neighbour": Alteration(neighbour="hflip,scale=200:110,pad=320:192:120:0"),
}
OTHER_VIEWS = {
    "turned by 8 degrees": Alteration("rotate=8*PI/180", MOVED),
    "vignetting": Alteration("vignette=PI/4"),
    "gamma 0.7": Alteration("lutyuv=y=gammaval(0.7)"),
    "gamma 1.4": Alteration("lutyuv=y=gammaval(1.4)"),
    "noise at 6 frames a second": Alteration("fps=6,noise=alls=20:allf=t"),
    "a neighbour below": Alteration(neighbour="scale=240:120,pad=320:300:10:100,crop=320:192:0:0"),
    "slag on the port": Alteration("drawbox=x=230:y=110:w=90:h=82:color=black:t=fill", None),
}
"""Training imitates these kinds of change too."""
UNSEEN_VIEWS = {
    "a colour cast": Alteration("colorchannelmixer=rr=0.7:gg=1.1:bb=1.3"),
    "barrel distortion": Alteration("lenscorrection=k1=0.2:k2=0.05", None),
    "a white banner": Alteration("drawbox=x=60:y=174:w=200:h=12:color=white:t=fill", None),
    "sharpened": Alteration("unsharp=7:7:2"),
    "a sub-stream of 96x58": Alteration("scale=96:58,scale=320:192", None),
    "smeared in time": Alteration("tmix=frames=5"),
}
"""Training imitates none of these."""
