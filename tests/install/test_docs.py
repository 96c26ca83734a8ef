"""Compiles or runs the code of the manual, against an installed copy."""

import importlib.util
import os
import re
import sys
import unittest

from installed import ROOT, UserTest, blocks

PAGES = [str(path.relative_to(ROOT)) for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]]

# What the fragments of C take for granted.
SHARED = "weft_context *ctx; weft_graph *graph; weft_halo halo; weft_node interior, rim; int steps;"
SPARSE = (
    "weft_matrix *a; weft_solver *solver; weft_solve_result result; double *b, *x, *new_values;"
)
VARIABLES = {
    "docs/diffusion.md": "weft_grid *grid; weft_diffusion *plan; double dtime, *vct_a, *wgtfac_c, "
    "*theta_ref_mc, *vn, *w, *theta_v, *exner, *div_ic, *hdef_ic, *dwdx, *dwdy;",
    "docs/exchange.md": "double *u, *v; int64_t extents[2]; weft_view field; weft_exchange *plan;",
    "docs/gemm.md": "weft_gemm *gemm; void *a, *b, *c;",
    "docs/fields.md": "weft_view u, v; weft_node_fn *run;",
    "docs/graph.md": "weft_exchange *plan; double *u, *v, *speed, *dt, dx, longest; "
    "weft_view velocity;",
    "docs/migrating.md": "weft_matrix *a; int rows, cols, *d_row_start, *d_columns; "
    "double *d_values, *d_x, *d_y; void *stream;",
    "docs/solvers.md": SPARSE,
    "docs/spmm.md": "weft_matrix *matrix; double *x, *y;",
    "docs/stencils.md": "weft_grid *grid; weft_stencil *chain, *interpolation, *nabla4, *both; "
    "weft_stencil_plan *plan; double *u, *v, *z, *u_out, *v_out;",
}

IS_RUN = re.compile(r"(mpirun -n \d+ )?(weft|\./my)\b|(cc|c\+\+|mpicc|mpif90) |export PETSC")


class Manual(UserTest):
    def test_fragments_of_c_compile(self):
        self.install()
        for page in PAGES:
            fragments = [f"{{\n{text}}}" for text in blocks(page, "c") if "main(" not in text]
            if fragments:
                head = f"#include <weft/weft_mpi.h>\n{SHARED}{VARIABLES[page]}\n"
                self.write(
                    f"{page.replace('/', '_')}.c", f"{head}void f(void) {{{''.join(fragments)}}}\n"
                )
        self.shell("mpicc -std=c11 -Wall -Werror -fsyntax-only $(pkg-config --cflags weft) *.c")

    def provide_the_download(self):
        """The tutorial's archive, with a matrix of our own in it."""
        self.shell("mkdir nasa4704; weft convert mesh:elasticity-5k nasa4704/nasa4704.mtx")
        self.shell("weft spmv nasa4704/nasa4704.mtx --output nasa4704/nasa4704_b.mtx")
        self.shell("tar czf nasa4704.tar.gz nasa4704")

    def test_programs_and_commands_run(self):
        self.install()
        self.provide_the_download()
        for page in PAGES:
            for language, name in [("c", "my.c"), ("fortran", "my.f90")]:
                for text in blocks(page, language):
                    if re.search(r"main\(|^program ", text, re.M):
                        self.write(name, text)
            for text in blocks(page, "sh"):
                self.write("block.sh", text)
                self.shell("bash -n block.sh")
                if "PETSc" not in text or any(self.prefix.glob("lib*/libweft_petsc.so")):
                    self.shell("\n".join(filter(IS_RUN.match, text.splitlines())))
        self.write("CMakeLists.txt", blocks("docs/install.md", "cmake")[0])
        self.assertIn("x = (1, 2)", self.shell("cmake -B b; cmake --build b; b/my"))

    @unittest.skipUnless("CI" in os.environ or importlib.util.find_spec("mpi4py"), "no mpi4py")
    def test_python_runs(self):
        self.environment["PYTHONPATH"] = os.environ["WEFT_BUILD"] + "/python"
        for page in PAGES:
            alone = "".join(text for text in blocks(page, "python") if "mpi4py" not in text)
            if alone:
                self.write("my.py", alone)
                self.shell(f"{sys.executable} my.py")
            for text in blocks(page, "python"):
                if "mpi4py" in text:
                    self.write("my.py", text)
                    self.shell(f"$WEFT_LAUNCHER 3 {sys.executable} -m mpi4py my.py")

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", (ROOT / page).read_text()):
                target = (ROOT / page).parent / path if path else ROOT / page
                self.assertTrue(target.exists(), f"{page}: {path}")
                if anchor:
                    headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                    names = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
                    self.assertIn(anchor, names, page)

    def test_every_variable_is_listed(self):
        sources = [path for folder in ["src", "cli"] for path in (ROOT / folder).rglob("*.c")]
        read = {
            name for path in sources for name in re.findall(r'getenv\("(\w+)"', path.read_text())
        }
        self.assertLessEqual(read, set(re.findall(r"\w+", (ROOT / "docs/cluster.md").read_text())))


if __name__ == "__main__":
    unittest.main()
