"""Work that is too long for one sitting or one machine.

Each function gives the same result as the method that it is named after. With ``client``, the
workers of a Dask cluster do the work; that needs the ``dask`` extra, and nothing else here does.
"""

from shapemetric.distributed.estimators import add, fit, transform
from shapemetric.distributed.matrix import pairwise

__all__ = ["add", "fit", "pairwise", "transform"]
