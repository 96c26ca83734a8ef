"""weft diffusion and its benchmark, on states that ncgen makes."""

import itertools
import json
import subprocess
import sys
import unittest

from command import DEVICE, CommandTest, needs_mpi, run, why_no_device
from test_grid_files import dumped

GRID, LENGTHS = "torus:4x4", {"edge": 48, "cell": 32, "level": 3, "half_level": 4, "three": 3}
FIELDS = ["vn", "w", "theta_v", "exner"]
STATE = {
    "vn": ("edge", "level", lambda e, k: (7 * e * e + k) % 23 - 11),
    "w": ("cell", "half_level", lambda c, k: (c * c + k) % 5),
    "theta_v": ("cell", "level", lambda c, k: 290 + (c * c + k) % 11),
    "exner": ("cell", "level", lambda c, k: 1 - k / 4),
    "theta_ref_mc": ("cell", "level", lambda c, k: 290 + c % 3),
    "wgtfac_c": ("cell", "half_level", lambda c, k: 0.4 + c / 200),
    "vct_a": ("half_level", lambda k: 900 - 300 * k),
    "zd_diffcoef": ("cell", "level", lambda c, k: 0.001 * (c % 2) * k),
    "zd_vertoffset": ("cell", "three", "level", lambda c, j, k: -(k > j)),
    "zd_intcoef": ("cell", "three", "level", lambda c, j, k: (1 + j + 2 * k) / 9),
}


class Diffusion(CommandTest):
    def save(self, variables=STATE, attributes=":dtime = 60.;", levels_first=False):
        text, data = "".join(f"{name} = {n}; " for name, n in LENGTHS.items()) + "variables: ", ""
        order = slice(None, None, -1 if levels_first else 1)
        for name, (*dims, value) in variables.items():
            text += f"double {name}({', '.join(dims[order])}); "
            places = itertools.product(*(range(LENGTHS[dim]) for dim in dims[order]))
            data += f"{name} = {', '.join(str(value(*at[order])) for at in places)}; "
        text = f"netcdf x {{ dimensions: {text} {attributes} data: {data} }}"
        subprocess.run(["ncgen", "-o", self.folder / "in.nc"], input=text.encode(), check=True)
        return self.folder / "in.nc"

    def results(self, state, *arguments, **options):
        output = self.folder / "out.nc"
        self.report("diffusion", GRID, "--input", state, "--output", output, *arguments, **options)
        return [dumped(output, name) for name in FIELDS]

    def test_an_invented_state_is_checked_and_timed(self):
        report = self.report("diffusion", "torus:10x8", "--levels", "4", "--l-zdiffu-t", "0")
        self.assertEqual(report["least_bytes"], 80 * (224 * 4 + 1056))
        self.assertLess(report["error"], 1e-14)
        self.assertGreater(min(report["seconds"], report["seconds_in_place"]), 0)

    @needs_mpi
    def test_any_shape_and_ranks_give_the_same_file(self):
        expected = self.results(self.save(), "--steps", "2")
        self.assertEqual(
            self.results(self.save(levels_first=True), "--steps", "2", ranks=2), expected
        )

    def test_steps_follow_each_other(self):
        twice, once = self.results(self.save(), "--steps", "2"), self.results(self.save())
        later = dict(STATE)
        for name, values in zip(FIELDS, once, strict=True):
            count = LENGTHS[STATE[name][0]]
            later[name] = (*STATE[name][:2], lambda p, k, v=values, n=count: v[k * n + p])
        self.assertNotEqual(once, twice)
        self.assertEqual(self.results(self.save(later)), twice)

    def test_options_override_attributes_and_switches_choose_the_output(self):
        expected = self.results(
            self.save(attributes=":dtime = 9.; :itype_sher = 1; :lhdiff_temp = 0;")
        )
        self.assertEqual(
            expected[2], [STATE["theta_v"][2](c, k) for k in range(3) for c in range(32)]
        )
        self.assertEqual(
            [value is None for value in dumped(self.folder / "out.nc", "div_ic")[::32]],
            [True, False, False, True],
        )
        self.assertNotIn(b"dwdx", (self.folder / "out.nc").read_bytes())
        state = self.save(attributes=':dtime = 60.; :hdiff_order = 2; :other = "x";')
        self.assertEqual(
            self.results(state, "--dtime", "9", "--hdiff-order", "5", "--lhdiff-temp", "0"),
            expected,
        )

    def test_diagnostics_that_are_all_rounding_pass_the_check(self):
        calm = STATE | {"w": ("cell", "half_level", lambda c, k: 0.1)}
        self.assertLess(self.report("diffusion", GRID, "--input", self.save(calm))["error"], 1e-14)

    def test_smagorinskys_factors_come_together_or_apart(self):
        together = ":dtime = 60.; :hdiff_smag_fac = .01, .3, 0., 1.;"
        together += ":hdiff_smag_z = 0, 900, 950, 999;"
        expected = self.results(self.save(attributes=together))
        apart = together.replace(", .3, 0., 1.", "; :hdiff_smag_fac2 = .3")
        self.assertEqual(self.results(self.save(attributes=apart)), expected)

    def test_a_run_that_blows_up_fails(self):
        state = self.save(STATE | {"zd_diffcoef": ("cell", "level", lambda c, k: 100)})
        self.assert_fails(["diffusion", GRID, "--input", state, "--steps", "300"], "unstable")

    def test_a_wrong_state_is_named_and_writes_nothing(self):
        def without(name):
            return {key: value for key, value in STATE.items() if key != name}

        output = self.folder / "out.nc"
        for given, words in [
            ({"variables": without("exner")}, "exner"),
            ({"variables": without("zd_intcoef")}, "zd_intcoef"),
            ({"variables": STATE | {"w": STATE["exner"]}}, "w has 3 levels, and needs 4"),
            ({"variables": STATE | {"vn": STATE["exner"]}}, "vn has no dimension called edge"),
            ({"variables": STATE | {"zd_intcoef": STATE["exner"]}}, "one dimension of length 3"),
            ({"variables": STATE | {"vct_a": ("level", float)}}, "vct_a has 3 values"),
            ({"variables": STATE | {"w": ("cell", "half_level", lambda *_: "_")}}, "w is missing"),
            (
                {"variables": STATE | {"wgtfac_c": ("cell", "half_level", lambda *_: "NaN")}},
                "wgtfac_c is nan",
            ),
            ({"attributes": ""}, "no attribute dtime"),
            ({"attributes": ":dtime = 1.; :itype_t_diffu = 1;"}, "itype_t_diffu is 1"),
            (
                {"attributes": ":dtime = 1.; :hdiff_smag_z = 1., 2.;"},
                "hdiff_smag_z should have 4 numbers",
            ),
        ]:
            self.assert_fails(
                ["diffusion", GRID, "--input", self.save(**given), "--output", output], words
            )
        self.assert_fails(
            ["diffusion", "torus:4x6", "--input", self.save()], "the grid has 72", ranks=2
        )
        self.assertFalse(output.exists())

    def test_the_benchmark_checks_and_times_both_modes(self):
        result = run("diffusion", "torus:6x6/3", "--device", DEVICE, "--json", program="weft-bench")
        self.assertEqual(result.returncode, 0, result.stderr)
        times = json.loads(result.stdout)["us"]
        self.assertEqual(times["weft"], min(times["weft-separate"], times["weft-in-place"]))


if __name__ == "__main__":
    if reason := why_no_device():
        print("skipped:", reason)
        sys.exit(77)
    unittest.main()
