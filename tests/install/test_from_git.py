"""Builds the last commit as users fetch it. CI runs this; CTest does not, for its time."""

import sys
import unittest

from installed import ROOT, UserTest, blocks

AS_IN_A_CONTAINER = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_btl": "self,vader",
}


class FromGit(UserTest):
    def test_fetch_content_on_a_laptop(self):
        project, fetching = blocks("docs/install.md", "cmake")
        self.write("CMakeLists.txt", project.replace("find_package(weft 0.2 REQUIRED)", fetching))
        self.write("my.c", blocks("docs/install.md", "c")[0])
        absent = "-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON -DWEFT_CUDA=OFF -DWEFT_NETCDF=OFF"
        absent += " -DWEFT_ARCHIVE=OFF -DWEFT_VECTORS=OFF"
        self.shell(f"cmake -B b -DWEFT_URL=file://{ROOT} -DCMAKE_BUILD_TYPE=None {absent}")
        self.shell("cmake --build b -j 2")
        self.assertEqual(self.shell("b/my"), "x = (1, 2)\n")
        self.assertIn("has passed", self.shell("b/_deps/weft-build/weft selftest"))
        self.shell("tar czf a.tar.gz my.c")
        self.assertIn("libarchive-dev", self.shell("b/_deps/weft-build/weft spmv a.tar.gz", True))

    def test_pip(self):
        quick = "-C cmake.define.WEFT_CUDA=OFF -C cmake.define.CMAKE_C_FLAGS_RELEASE=-O0"
        quick += " -C cmake.define.WEFT_VECTORS=OFF"
        self.shell(f"{sys.executable} -m venv --without-pip env")
        self.shell(
            f"{sys.executable} -m pip --python env/bin/python install --no-compile {quick} git+file://{ROOT}"
        )
        self.assertIn("weft_hpc-", self.shell("ls env/lib/*/site-packages{,/weft/py.typed}"))
        self.assertIn('"entries":460', self.shell("env/bin/weft spmv grid5:10 --json"))
        self.write("my.py", blocks("README.md", "python")[0])
        self.shell("env/bin/python my.py")
        self.environment |= AS_IN_A_CONTAINER
        report = self.shell("mpirun -n 2 env/bin/weft solve grid7:45 --json")
        self.assertRegex(report, r'"converged":true.*"precond":"amg".*"ranks":2')


if __name__ == "__main__":
    unittest.main()
