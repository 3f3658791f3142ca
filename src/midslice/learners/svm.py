"""Support vector machines on a precomputed kernel, so that trials share the costly products."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from midslice.arrays import Array, Arrays
from midslice.learners.base import Learner
from midslice.learners.coding import LEFT_OUT, Coding, decode_margins, problems
from midslice.learners.geometry import fit_scaling, rescale, squared_distances
from midslice.learners.workspace import Workspace

# Smaller kernel values change no margin, and processors are slow on the very smallest floats.
LOWEST_EXPONENT = -50
# So many rows of a kernel stay in the processor's cache between the steps that compute them.
BLOCK = 32
# libsvm's own, and one that moves a margin by about 0.01: enough to rank trials.
TOLERANCE = 1e-3
TRIAL_TOLERANCE = 1e-2


@dataclass(kw_only=True)
class Svm(Learner):
    cost: float = 1.0
    coding: Coding = "one_vs_one"
    standardise: bool = False
    scale: float | None = None
    """Divides the features. None takes their root mean square distance from their mean."""
    centre: ClassVar[bool]

    @abstractmethod
    def compare(self, first: Array, second: Array) -> Array:
        """The part of the kernel that depends on no searched setting."""

    @abstractmethod
    def kernel(self, compared: Array, scale: float) -> Array: ...

    def learn(self, data: Workspace) -> Arrays:
        scaling, solution = self._scaling(data), self._solve(data, TOLERANCE)
        support = solution["dual_coefficients"].any(axis=1)
        return {
            **scaling,
            **solution,
            "dual_coefficients": solution["dual_coefficients"][support],
            "support_vectors": rescale(data.features[support], scaling),
        }

    def apply(self, state: Arrays, features: Array) -> Array:
        return self._scores(state, self.compare(rescale(features, state), state["support_vectors"]))

    def trial(self, data: Workspace, queries: Array) -> Array:
        scaling = self._scaling(data)
        compared = data.shared(
            ("queries compared", self.standardise),
            lambda: self.compare(rescale(queries, scaling), rescale(data.features, scaling)),
        )
        return self._scores(self._solve(data, TRIAL_TOLERANCE), compared)

    def _scaling(self, data: Workspace) -> Arrays:
        return fit_scaling(data, self.standardise, self.centre)

    def _scores(self, solution: Arrays, compared: Array) -> Array:
        kernel = self.kernel(compared, float(solution["kernel_scale"][0]))
        margins = kernel @ solution["dual_coefficients"] + solution["intercepts"]
        return decode_margins(solution["sides"], margins)

    def _solve(self, data: Workspace, tolerance: float) -> Arrays:
        # Imported here because scoring needs no compiler, which is slow to load.
        from midslice.learners.smo import solve_dual

        sides = problems(self.coding, data.classes)
        if sides.max() > 1:
            raise ValueError("An SVM needs the coding one_vs_one or one_vs_all")
        kernel, scale = self._training_kernel(data)
        signs = np.where(sides == LEFT_OUT, 0.0, 1.0 - 2 * sides)[:, data.labels]
        costs = self.cost * data.weights
        solutions = [solve_dual(kernel, own, costs, tolerance) for own in signs]
        coefficients, intercepts = zip(*solutions, strict=True)
        return {
            "sides": sides,
            "kernel_scale": np.array([scale], dtype=float),
            "dual_coefficients": np.column_stack(coefficients),
            "intercepts": np.array(intercepts),
        }

    def _training_kernel(self, data: Workspace) -> tuple[Array, float]:
        """The kernel between the training images, and its scale."""

        def compare_rows() -> tuple[Array, float]:
            rows = rescale(data.features, self._scaling(data))
            return self.compare(rows, rows), float(np.sqrt(rows.var(axis=0).sum())) or 1.0

        def fill(kernel: Array, compared: Array, scale: float) -> tuple[Array, float]:
            for start in range(0, len(kernel), BLOCK):
                kernel[start : start + BLOCK] = self.kernel(compared[start : start + BLOCK], scale)
            return kernel, scale

        def at_own_scale() -> tuple[Array, float]:
            compared, spread = compare_rows()
            return fill(compared, compared, spread)

        if not self.scale:
            return data.shared(("kernel", self.standardise), at_own_scale)
        compared, _ = data.shared(("rows compared", self.standardise), compare_rows)
        # Fresh memory for every trial would cost as much as filling it.
        room = 2 ** (compared.size - 1).bit_length()
        buffer = data.cache.get(("kernel", room), lambda: np.empty(room, np.float32))
        return fill(buffer[: compared.size].reshape(compared.shape), compared, self.scale)


@dataclass(kw_only=True)
class GaussianSvm(Svm):
    """exp(-|x - z|^2 / scale^2)"""

    centre = True

    def compare(self, first: Array, second: Array) -> Array:
        return squared_distances(first, second)

    def kernel(self, compared: Array, scale: float) -> Array:
        exponent = compared * np.float32(-1 / scale**2)
        np.maximum(exponent, LOWEST_EXPONENT, out=exponent)
        return np.asarray(np.exp(exponent, out=exponent))


@dataclass(kw_only=True)
class PolynomialSvm(Svm):
    """(1 + x.z / scale^2)^degree. Degree 1 is the linear SVM: the intercept absorbs the 1."""

    degree: int = 1
    centre = False

    def compare(self, first: Array, second: Array) -> Array:
        return np.asarray(first @ second.T)

    def kernel(self, compared: Array, scale: float) -> Array:
        kernel = base = 1 + compared * np.float32(1 / scale**2)
        for _ in range(self.degree - 1):  # Far quicker than a power.
            kernel = kernel * base
        return np.asarray(kernel)
