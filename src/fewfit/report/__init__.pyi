from .front import trade_off as trade_off
from .opening import verdict as verdict
from .page import charts as charts
from .window import window_map as window_map
