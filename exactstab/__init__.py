"""How stable a learning algorithm is, exactly.

`__init__.pyi` lists the public names. Each is imported when first used, so that the command line starts at once.
"""

import lazy_loader

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
