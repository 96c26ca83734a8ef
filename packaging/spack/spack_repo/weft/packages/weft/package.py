"""A recipe for Spack 1.0 or newer. docs/install.md says how to use it."""

from pathlib import Path

from spack.package import depends_on, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage


class Weft(CMakePackage, CudaPackage):
    """Sparse solvers, halo exchanges, task graphs, ICON stencils and GEMM for MPI and CUDA."""

    # The checkout that holds this file.
    git = Path(__file__).resolve().parents[6].as_uri()

    version("main", branch="main")

    variant("mpi", default=True, description="Run on several ranks")
    variant("mumps", default=True, when="+mpi", description="The direct solver")
    variant("scotch", default=True, when="+mpi", description="Partition matrices between ranks")
    variant("libarchive", default=True, description="Read .npz, archives, bzip2, xz and zstd")
    variant("netcdf", default=False, description="Read and write ICON's grids and fields")
    variant("petsc", default=False, when="+mpi", description="The PETSc plug-in")
    variant("fortran", default=True, description="Compile the Fortran module")

    depends_on("c", type="build")
    depends_on("cxx", type="build", when="+cuda")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.22:", type="build")
    depends_on("pkgconfig", type="build", when="+petsc")
    depends_on("zlib-api")
    depends_on("mpi@3.1:", when="+mpi")
    depends_on("cuda@12:", when="+cuda")
    depends_on("mumps@5.3:+mpi+shared+double+complex", when="+mumps")
    depends_on("scotch@7:+mpi+shared", when="+scotch")
    depends_on("libarchive", when="+libarchive")
    depends_on("netcdf-c+shared", when="+netcdf")
    depends_on("petsc@3.18:+mpi+shared", when="+petsc")

    def cmake_args(self) -> list[str]:
        parts = ["mpi", "cuda", "mumps", "scotch", "netcdf", "petsc", "fortran"]
        options = {part.upper(): part for part in parts} | {"ARCHIVE": "libarchive"}
        arguments = [
            self.define(f"WEFT_{option}", self.spec.satisfies(f"+{part}"))
            for option, part in options.items()
        ]
        arguments += [self.define("WEFT_TESTS", False), self.define("WEFT_BENCH", False)]
        if self.spec.satisfies("+cuda") and not self.spec.satisfies("cuda_arch=none"):
            architectures = self.spec.variants["cuda_arch"].value
            arguments.append(self.define("CMAKE_CUDA_ARCHITECTURES", architectures))
        return arguments
