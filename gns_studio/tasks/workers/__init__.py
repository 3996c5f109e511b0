"""Run many jobs on every core, or on a Dask cluster."""

from gns_studio.tasks.workers.batch import Workers
from gns_studio.tasks.workers.running import Failed

__all__ = ["Failed", "Workers"]
