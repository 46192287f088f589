"""A study as one offline page, with figures for a paper. All text is in the current language."""

import lazy_loader

# Listed in __init__.pyi, and imported on first use, so that `predict` need not load matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
