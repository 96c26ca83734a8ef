"""Semi-implicit shallow water on a 2-D grid of ranks, with NumPy or CuPy. The whole step is one
graph: the CFL time step, three kernels and a Helmholtz solve. Weft adds the halo exchanges.

    mpirun -n 4 python -m mpi4py shallow_water.py [--device cuda] [--output HEIGHT.nc]

The grid is staggered: a cell has its height, and the velocity through its two lower faces. Gravity
is 1. Its waves are implicit for the time TAU of a step and explicit for the rest. That is stable
while dt is at most 2 TAU, and keeps the Helmholtz matrix the same for every dt.
"""

import argparse
import importlib
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse
import weft
from mpi4py import MPI

Array = Any
Profile = Callable[[Array, Array], Array]  # of y and x

N, STEPS, CFL = 128, 60, 0.4
DX = 1 / N
TAU = 2 * DX


def bell(y0: float, x0: float, radius: float, size: float) -> Profile:
    def profile(y: Array, x: Array) -> Array:
        squares = np.sin(np.pi * (y - y0)) ** 2 + np.sin(np.pi * (x - x0)) ** 2
        return size * np.exp(-squares / (np.pi * radius) ** 2)

    return profile


HUMP, SEAMOUNT = bell(0.4, 0.3, 0.06, 0.05), bell(0.55, 0.65, 0.15, 0.6)


def near(a: Array, i: int = 0, j: int = 0) -> Array:
    """Of an array that has one more cell all round: the neighbours in one direction."""
    return a[1 + i : a.shape[0] - 1 + i, 1 + j : a.shape[1] - 1 + j]


def upwind(speed: Array, a: Array, i: int, j: int) -> Array:
    return speed * np.where(speed > 0, near(a) - near(a, -i, -j), near(a, i, j) - near(a))


def predict(velocity: Array, h: Array, depth: Array, dt: Array, guess: Array, flux: Array) -> None:
    for c, (i, j) in enumerate([(1, 0), (0, 1)]):
        u, v = velocity[..., c], velocity[..., 1 - c]
        sideways = (near(v) + near(v, j, i) + near(v, -i, -j) + near(v, j - i, i - j)) / 4
        advection = upwind(near(u), u, i, j) + upwind(sideways, u, j, i)
        guess[..., c] = near(u) - (dt * advection + (dt - TAU) * (near(h) - near(h, -i, -j))) / DX
        carried = dt * near(u) * np.where(near(u) > 0, near(h, -i, -j), near(h))
        mean = (dt - TAU) * near(u) + TAU * guess[..., c]
        flux[..., c] = (near(depth) + near(depth, -i, -j)) / 2 * mean + carried


def accumulate(flux: Array, h: Array, rhs: Array) -> None:
    outflow = near(flux, 1, 0)[..., 0] + near(flux, 0, 1)[..., 1] - near(flux).sum(axis=2)
    rhs[...] = h - outflow / DX


def correct(h: Array, guess: Array, velocity: Array) -> None:
    velocity[..., 0] = guess[..., 0] - TAU / DX * (near(h) - near(h, -1, 0))
    velocity[..., 1] = guess[..., 1] - TAU / DX * (near(h) - near(h, 0, -1))


def helmholtz_rows(depth: Array, comm: Any, device: str) -> Any:
    """This rank's rows of 1 - TAU^2 div(depth grad). Cells are numbered rank by rank."""
    numbers, own = np.zeros(depth.shape, int), np.arange(near(depth).size)
    near(numbers).flat = own + (comm.exscan(own.size) or 0)
    weft.halo(numbers, comm=comm, device=device).run()
    steps = [(-1, 0), (0, -1), (0, 1), (1, 0)]
    links = [(TAU / DX) ** 2 * (near(depth) + near(depth, *step)) / 2 for step in steps]
    values = np.ravel([1 + sum(links), *(-link for link in links)])
    columns = np.ravel([near(numbers, *step) for step in [(0, 0), *steps]])
    return scipy.sparse.coo_array((values, (np.tile(own, 5), columns)), (own.size, N * N))


class Basin:
    """A periodic square with a seamount, a current across it and a hump of water."""

    def __init__(
        self,
        device: str = "cpu",
        start: Profile = HUMP,
        bottom: Profile = SEAMOUNT,
        current: float = 0.1,
    ) -> None:
        ranks = MPI.Compute_dims(MPI.COMM_WORLD.size, 2)
        self.comm = comm = MPI.COMM_WORLD.Create_cart(ranks, periods=[True, True])
        ends = [(N * p // n, N * (p + 1) // n) for p, n in zip(comm.coords, ranks, strict=True)]
        self.block = tuple(slice(*pair) for pair in ends)
        centres = [(np.arange(first - 1, end + 1) + 0.5) * DX for first, end in ends]
        y, x = np.meshgrid(*centres, indexing="ij")
        xp = importlib.import_module("numpy" if device == "cpu" else "cupy")
        self.height, self.depth = h, depth = xp.array(start(y, x)), xp.array(1 - bottom(y, x))
        self.velocity, guess, flux = (xp.zeros((*y.shape, 2)) for _ in range(3))
        self.velocity[..., 1] = current
        rhs = xp.zeros(near(y).shape)
        rows = helmholtz_rows(1 - bottom(y, x), comm, device)
        solver = weft.Solver(weft.Matrix(rows, comm=comm, device=device))

        self.step = g = weft.Graph(device=device, comm=comm)
        g.fields([h, depth, self.velocity, flux])
        dt = g.assign(CFL * DX / g.norm(near(self.velocity), np.inf), most=2 * TAU, name="dt")
        state = [self.velocity, h, depth, dt]
        g.box_kernel(predict, state, [guess, flux], reach=1, capturable=True)
        g.box_kernel(accumulate, [flux, h], rhs, reach=[1, 0], capturable=True)
        g.solve(solver, rhs, near(h), guess=True, name="Helmholtz")
        g.box_kernel(correct, [h, guess], self.velocity, reach=[1, 0], capturable=True)
        self.time = g.scalar()
        g.update(self.time, dt, y=self.time, name="clock")

    def total(self, density: Array) -> float:
        return float(self.comm.allreduce(float(near(density).sum()) * DX * DX))

    def energy(self) -> float:
        kinetic = (self.depth + self.height) * (self.velocity**2).sum(axis=2)
        return self.total(self.height**2 + kinetic) / 2

    def whole_height(self) -> Array:
        whole = np.zeros((N, N))
        whole[self.block] = near(self.height).tolist()
        return self.comm.allreduce(whole)


def main() -> None:
    parser = argparse.ArgumentParser(description="Semi-implicit shallow water.")
    parser.add_argument("--device", default="cpu", help="cpu, or cuda with CuPy")
    parser.add_argument("--output", help="a netCDF file for the last height")
    asked = parser.parse_args()
    basin = Basin(asked.device)
    mass = basin.total(basin.height)
    basin.step.run(STEPS)
    change = basin.total(basin.height) / mass - 1
    energy, height = basin.energy(), basin.whole_height()
    if basin.comm.rank > 0:
        return
    if asked.output:
        with scipy.io.netcdf_file(asked.output, "w") as file:
            for name in "yx":
                file.createDimension(name, N)
            file.createVariable("height", "d", ("y", "x"))[:] = height
    print(f"time {basin.time.value!r}\nchange of mass {change:.2g}\nenergy {energy!r}")


if __name__ == "__main__":
    main()
