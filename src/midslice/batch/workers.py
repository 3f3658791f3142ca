"""A forked process cannot use its parent's GPU, so workers prepare images for the parent."""

from midslice.parallel import available_cores

# More would only queue their images, in memory, for the one process that runs the network.
MOST_WORKERS_FEEDING_A_GPU = 16


def feeding_a_gpu(workers: int | None) -> int:
    return min(workers or available_cores(), MOST_WORKERS_FEEDING_A_GPU)
