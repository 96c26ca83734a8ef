"""Grid and field files as people save them, made with ncgen from a small torus."""

import copy
import gzip
import math
import re
import shutil
import subprocess
import unittest

from command import CommandTest, needs_mpi, run

NX, NY, LEVELS = 5, 4, 3
VERTICES = NX * NY
RISE = math.sqrt(0.75)
STEPS = [(1, 0), (0, 1), (-1, 1)]
INPUTS = {"u_vert": "vertex", "v_vert": "vertex", "z_nabla2_e": "edge"}


def vertex(i, j):
    return (i + j // NY * (NY // 2)) % NX + j % NY * NX + 1


def transposed(rows):
    return [list(row) for row in zip(*rows, strict=False)]


def torus():
    """Variables as name: (dimensions, rows), numbered from 1, with edges of length 1."""
    places = [(i, j) for j in range(NY) for i in range(NX)]
    ends = [[vertex(i, j), vertex(i + di, j + dj)] for i, j in places for di, dj in STEPS]
    middles = [(i + di / 2, j + dj / 2) for i, j in places for di, dj in STEPS]
    cells = [
        [vertex(i, j)] + [vertex(i + di, j + dj) for di, dj in STEPS[side : side + 2]]
        for i, j in places
        for side in range(2)
    ]
    sides = [[c + 1 for c, cell in enumerate(cells) if set(pair) < set(cell)] for pair in ends]
    spokes = [[e + 1 for e, pair in enumerate(ends) if v + 1 in pair] for v in range(VERTICES)]
    return {
        "edge_vertices": ("nc, edge", transposed(ends)),
        "adjacent_cell_of_edge": ("nc, edge", transposed(sides)),
        "vertex_of_cell": ("nv, cell", transposed(cells)),
        "edges_of_vertex": ("ne, vertex", transposed(spokes)),
        "edge_system_orientation": ("edge", [[1] * len(ends)]),
        "edge_length": ("edge", [[1.0] * len(ends)]),
        "cartesian_x_vertices": ("vertex", [[(i + j / 2) % NX for i, j in places]]),
        "cartesian_y_vertices": ("vertex", [[j * RISE for _, j in places]]),
        "edge_middle_cartesian_x": ("edge", [[(i + j / 2) % NX for i, j in middles]]),
        "edge_middle_cartesian_y": ("edge", [[j * RISE for _, j in middles]]),
    }


GEOMETRY = f":grid_geometry = 2; :domain_length = {NX}.; :domain_height = {NY * RISE!r};"


def fields():
    counts = {"vertex": VERTICES, "edge": 3 * VERTICES}
    return {
        name: (
            f"level, {points}",
            [[(p * p + 7 * k + n) % 23 / 4 for p in range(counts[points])] for k in range(LEVELS)],
        )
        for n, (name, points) in enumerate(INPUTS.items())
    }


UUID = "c205666e-8daa-11e3-99c1-11b63c662471"
SPHERE, SPHERE_CELLS = "icosahedron:R2B1", 320


def dumped(path, name):
    """A variable's values, with None for the fill value."""
    text = subprocess.check_output(["ncdump", "-p", "9,17", "-v", name, path], text=True)
    words = re.search(rf"\n {name} =([^;]*);", text)[1].split(",")
    return [None if "_" in word else float(word) for word in words]


def on_sphere(lon, lat):
    return math.cos(lat) * math.cos(lon), math.cos(lat) * math.sin(lon), math.sin(lat)


def signed_area(a, b, c):
    """Of a triangle on the unit sphere; it is positive if the corners run anticlockwise."""
    volume = sum(a[i] * (b[i - 2] * c[i - 1] - b[i - 1] * c[i - 2]) for i in range(3))
    inners = sum(x * y for p, q in [(a, b), (b, c), (c, a)] for x, y in zip(p, q, strict=False))
    return 2 * math.atan2(volume, 1 + inners)


class GridFiles(CommandTest):
    def save(self, name, variables, attributes="", kind="classic", **lengths):
        lengths |= {"vertex": VERTICES, "edge": 3 * VERTICES, "cell": 2 * VERTICES}
        lengths |= {"nc": 2, "nv": 3, "ne": 6, "level": LEVELS}
        text = "netcdf x { dimensions: " + "".join(f"{d} = {n}; " for d, n in lengths.items())
        text += "variables: "
        for key, (dimensions, rows, *given) in variables.items():
            type_name = given[0] if given else "int" if isinstance(rows[0][0], int) else "double"
            text += f"{type_name} {key}({dimensions}); "
        text += attributes + " data: "
        for key, (_, rows, *_) in variables.items():
            text += f"{key} = {', '.join(str(value) for row in rows for value in row)}; "
        path = self.folder / name
        subprocess.run(["ncgen", "-k", kind, "-o", path], input=(text + "}").encode(), check=True)
        return path

    def results(self, grid, *arguments, **options):
        """p_u_out and p_v_out, with None for the fill value."""
        output = self.folder / "out.nc"
        levels = [] if "--input" in arguments else ["--levels", str(LEVELS)]
        self.report("stencil", grid, *levels, "--output", output, *arguments, **options)
        self.dump = subprocess.check_output(["ncdump", "-p", "9,17", output], text=True)
        found = re.findall(r"\n p_[uv]_out =([^;]*);", self.dump)
        return [None if "_" in word else float(word) for word in ",".join(found).split(",")]

    def test_a_constant_wind_with_z_zero_gives_what_the_formulas_say(self):
        given = fields()
        for name, value in zip(INPUTS, (1.0, -2.0, 0.0), strict=False):
            given[name] = (given[name][0], [[value] * len(row) for row in given[name][1]])
        grid = self.save("grid.nc", torus(), GEOMETRY)
        found = self.results(grid, "--input", self.save("in.nc", given))
        factor = 8 * (1 + 1 / 3)
        winds = [1] * VERTICES * LEVELS + [-2] * VERTICES * LEVELS
        for value, wind in zip(found, winds, strict=True):
            self.assertAlmostEqual(value, factor * wind, 12)
        self.assertIn("p_u_out(level, vertex)", self.dump)
        self.assertIn('coordinates = "cartesian_x_vertices cartesian_y_vertices"', self.dump)

    def test_other_ways_to_save_a_grid_give_the_same_bits(self):
        clean = self.results(self.save("grid.nc", torus(), GEOMETRY))
        turned, reals, shuffled = torus(), torus(), torus()
        turned["edges_of_vertex"] = ("vertex, ne", transposed(turned["edges_of_vertex"][1]))
        reals["edge_vertices"][1][0][0] = 1.0
        shuffled["edges_of_vertex"][1].reverse()
        for grid, kind in ((turned, "nc4"), (reals, "64-bit offset"), (shuffled, "cdf5")):
            self.assertEqual(self.results(self.save("grid.nc", grid, GEOMETRY, kind)), clean)
        structured = ["--variant", "structured-inlined-kloop"]
        for value, wanted in zip(
            self.results(self.folder / "grid.nc", *structured), clean, strict=False
        ):
            self.assertAlmostEqual(value, wanted, 12)

    def test_every_spelling_of_a_missing_cell_leaves_the_same_hole(self):
        holes = []
        for spelling in (0, -1, "_", 1):
            grid = torus()
            grid["adjacent_cell_of_edge"][1][1][0] = spelling
            found = self.results(self.save("grid.nc", grid, GEOMETRY))
            holes.append([at for at, value in enumerate(found[:VERTICES]) if value is None])
        self.assertEqual(holes, [[0, 1]] * 4)

    def test_other_ways_to_save_fields_give_the_same_bits(self):
        grid = self.save("grid.nc", torus(), GEOMETRY)
        clean = self.results(grid, "--input", self.save("in.nc", fields()))
        other = fields()
        other["u_vert"] = ("vertex, height", transposed(other["u_vert"][1]))
        other["v_vert"] = ("time, level, ncells", other["v_vert"][1])
        packed = [[int(4 * value) - 96 for value in row] for row in other["z_nabla2_e"][1]]
        other["z_nabla2_e"] = ("level, edge", packed)
        packing = "z_nabla2_e:scale_factor = 0.25; z_nabla2_e:add_offset = -1073741800.;"
        packing += 'z_nabla2_e:_Unsigned = "true";'
        path = self.save("in.nc", other, packing, "nc4", height=LEVELS, time=1, ncells=VERTICES)
        self.assertEqual(self.results(grid, "--input", path, "--nproma", "8"), clean)

    def test_an_overflow_is_written_as_it_is(self):
        given = fields()
        given["z_nabla2_e"][1][0][0] = 3e38
        arguments = "--input", self.save("in.nc", given), "--precision", "f32"
        grid = self.save("grid.nc", torus(), GEOMETRY)
        result = run("stencil", grid, *arguments, "--output", self.folder / "out.nc")
        self.assertEqual(result.returncode, 0)
        self.assertIn(b"beyond the range of f32", result.stderr)
        dump = subprocess.check_output(["ncdump", self.folder / "out.nc"], text=True)
        self.assertIn("Infinityf", dump)

    @needs_mpi
    def test_ranks_write_the_same_file_and_fail_together(self):
        grid = torus()
        arguments = self.save("grid.nc", grid, GEOMETRY), "--input", self.save("in.nc", fields())
        self.assertEqual(self.results(*arguments, ranks=3), self.results(*arguments))
        grid["edge_vertices"][1][1][-1] = 21
        bad = self.save("bad.nc", grid, GEOMETRY)
        self.assert_fails(["stencil", bad], "edge_vertices is 21 for edge 60", ranks=3)

    def test_bad_grids_name_the_variable(self):
        faults = [
            ("edge_vertices", 0, "edge_vertices is 0 for edge 3"),
            ("edges_of_vertex", 61, "edges_of_vertex is 61 for vertex 3"),
            ("edges_of_vertex", 40, "edges_of_vertex"),
            ("adjacent_cell_of_edge", 20, "adjacent_cell_of_edge gives edge 3 the cell 20"),
            ("edge_length", "NaN", "edge_length is nan for edge 3"),
            ("edge_system_orientation", 0, "not 1 or -1"),
            ("cartesian_x_vertices", 1.0, "edge_length is 1 for edge"),
            ("edge_length", 0.001, "but its ends are 1 m apart"),
            ("edge_middle_cartesian_y", 2.0, "by way of its middle"),
        ]
        clean = torus()
        for name, value, words in faults:
            grid = copy.deepcopy(clean)
            grid[name][1][0][2] = value
            self.assert_fails(["stencil", self.save("bad.nc", grid, GEOMETRY)], "bad.nc", words)
        self.assert_fails(["stencil", self.save("bad.nc", clean, ":grid_geometry = 3;")], "is 3")
        no_grid = self.save("bad.nc", fields())
        self.assert_fails(["stencil", no_grid], "no ICON grid", "edges_of_vertex")
        whole = self.save("grid.nc", clean, GEOMETRY)
        self.assert_fails(["stencil", whole, "--operator", "curl"], "no dual_edge_length")

    def test_files_that_are_not_whole_are_refused(self):
        for kind in ("classic", "cdf5", "nc4"):
            whole = self.save("grid.nc", torus(), GEOMETRY, kind).read_bytes()
            self.assert_fails(["stencil", self.write("cut.nc", whole[:-8])], "cut.nc", "cut short")
        self.assert_fails(["stencil", self.write("grid.nc.gz", gzip.compress(whole))], "gunzip")
        self.assert_fails(["stencil", self.write("text.nc", "a grid\n" * 9)], "no netCDF file")
        self.assert_fails(["stencil", self.folder / "none.nc"], "none.nc", "No such file")

    def test_damaged_headers_are_refused(self):
        whole = self.save("grid.nc", torus(), GEOMETRY).read_bytes()
        name = b"\0\0\0\6vertex\0\0"
        for old, new, phrase in [
            (name, (3000).to_bytes(4, "big") + b"v" * 3000, "a name has over 256 bytes"),
            (b"\0\0\0\7" + name, b"\x7f\0\0\7" + name, "a count is larger than the file"),
        ]:
            self.assertIn(old, whole)
            self.assert_fails(["stencil", self.write("bad.nc", whole.replace(old, new))], phrase)

    def test_every_mark_of_a_gap_in_a_field_reads_as_missing(self):
        grid, found = self.save("grid.nc", torus(), GEOMETRY), []
        for mark, attribute in [(-7, "_FillValue = -7"), (-9, "missing_value = -8, -9"), ("_", "")]:
            given = fields() | {"u_vert": ("level, vertex", [[1] * 19 + [mark]] * LEVELS)}
            path = self.save("in.nc", given, attribute and f"u_vert:{attribute};")
            found.append(self.results(grid, "--input", path))
        self.assertIn(None, found[0])
        self.assertEqual(found, [found[0]] * 3)

    def gradient(self, grid, path, **options):
        output = self.folder / "out.nc"
        words = ["--operator", "normal-gradient", "--input", path, "--output", output]
        self.report("stencil", grid, *words, **options)
        return dumped(output, "grad_norm_psi")

    def psi(self, values, type_name, attributes, kind="classic"):
        """A field on torus:5x4 that is the first value but for two cells."""
        row = [values[0]] * 2 * VERTICES
        row[5], row[22] = values[1:]
        attributes = "".join(f"psi:{text};" for text in attributes)
        attributes = attributes.replace("psi:string ", "string psi:")
        return self.save("in.nc", {"psi": ("cell", [row], type_name)}, attributes, kind)

    def test_valid_ranges_and_attributes_in_text(self):
        plain, packed = (280, 350, -9999), (160, 300, -5)
        packing = ["scale_factor = 0.5", "add_offset = 200."]
        wanted = self.gradient("torus:5x4", self.psi((280, 350, "_"), "double", []))
        flat = sum(value is not None and abs(value) < 1e-9 for value in wanted)
        self.assertEqual((wanted.count(None), flat), (3, 3 * VERTICES - 6))
        for values, type_name, attributes in [
            (plain, "double", ["valid_range = 150., 350."]),
            (plain, "float", ["valid_min = 280"]),
            ((280, 350, 351), "int", ["valid_max = 350"]),
            (plain, "double", ['valid_range = "[150, 350]"']),
            (plain, "double", ['string valid_range = "150", "350"']),
            (plain, "double", ['missing_value = "-9999"']),
            (plain, "double", ['string missing_value = " -8888.f, -9.999e3f "']),
            ((280, 350, 1e20), "float", ['missing_value = "1e20"']),
            ((280, 350, 1e20), "double", ["missing_value = 1e20f"]),
            (packed, "short", [*packing, "valid_range = 0s, 300s"]),
            (packed, "short", [*packing, "valid_range = 200., 350."]),
            (packed, "short", [*packing, "missing_value = 197.5"]),
            (packed, "short", ['scale_factor = "0.5"', 'add_offset = "2e2"', 'valid_min = "0"']),
            ((-280, -350, 9), "short", ["scale_factor = -1.", "valid_min = 0."]),
            ((-126, -56, -1), "byte", ["add_offset = 150.", "valid_range = 0s, 254s"]),
            ((-126, -56, -1), "byte", ["add_offset=150.", '_Unsigned="true"', "valid_max=-2b"]),
        ]:
            with self.subTest(attributes):
                path = self.psi(values, type_name, attributes, "nc4")
                self.assertEqual(self.gradient("torus:5x4", path), wanted)
        path = self.psi((0.1, 0.1, 0.1), "float", ["valid_max = 0.1"])
        self.assertLess(max(map(abs, self.gradient("torus:5x4", path))), 1e-9)

    def test_attributes_that_make_no_sense_are_refused(self):
        words = ["stencil", "torus:5x4", "--operator=normal-gradient", "--input"]
        for attribute, phrase in [
            ('scale_factor = "a tenth"', "psi:scale_factor is the text 'a tenth'"),
            ('scale_factor = "0,5"', "psi:scale_factor should have 1 number, but has 2"),
            ('missing_value = "-999,9"', "psi:missing_value is the text"),
            ("add_offset = NaN", "add_offset nan"),
            ("valid_range = 1.", "psi:valid_range should have 2 numbers"),
            ("valid_range = 2., 1.", "the valid range of psi is empty"),
        ]:
            self.assert_fails([*words, self.psi((1, 1, 1), "double", [attribute])], phrase)
        path = self.psi((1, 1, 1e39), "double", [])
        self.assert_fails([*words, path, "--precision=f32"], "1e+39, too large for f32", ranks=2)

    def test_a_grids_attributes_may_be_text(self):
        text = re.sub(r"= ([^;]*);", r'= "\1";', GEOMETRY)
        clean = self.results(self.save("grid.nc", torus(), GEOMETRY))
        self.assertEqual(self.results(self.save("grid.nc", torus(), text)), clean)

    def test_the_uuid_of_a_field_must_be_the_grids(self):
        grid = self.save("grid.nc", torus(), GEOMETRY + f':uuidOfHGrid = "{UUID}";')
        clean = self.results(grid, "--input", self.save("in.nc", fields()))
        self.assertIn(f':uuidOfHGrid = "{UUID}"', self.dump)
        for uuid in [UUID.upper().replace("-", ""), "00000000-0000-0000-0000-000000000000", UUID]:
            path = self.save("in.nc", fields(), f':uuidOfHGrid = "{uuid}";')
            self.assertEqual(self.results(grid, "--input", path), clean)
        self.assertEqual(self.results(self.save("g.nc", torus(), GEOMETRY), "--input", path), clean)
        self.assert_fails(["stencil", "torus:5x4", "--input", path], "this grid is generated")
        for owner in ["", "v_vert"]:
            path = self.save("in.nc", fields(), f'{owner}:uuidOfHGrid = "d{UUID[1:]}";')
            self.assert_fails(["stencil", grid, "--input", path], "another grid", UUID, ranks=2)

    def test_the_coordinates_of_a_field_on_a_torus(self):
        grid = self.save("grid.nc", torus(), GEOMETRY)
        clean = self.results(grid, "--input", self.save("in.nc", fields()))
        given = fields() | {name: v for name, v in torus().items() if "cartesian" in name}
        x = given["cartesian_x_vertices"][1][0]
        x[:] = [value - NX for value in x]
        self.assertEqual(self.results(grid, "--input", self.save("in.nc", given), ranks=3), clean)
        x[7], x[8] = x[8], x[7]
        words = ["stencil", grid, "--input", self.save("in.nc", given)]
        self.assert_fails(words, "u_vert is on another grid", "at vertex 8", ranks=3)

    def test_the_coordinates_of_a_field_on_a_sphere(self):
        def save(lon, lat, attributes="", names=("clon", "clat"), type_name="double"):
            variables = {
                name: ("n", [row], type_name) for name, row in zip(names, (lon, lat), strict=False)
            }
            variables["psi"] = ("n", [list(range(SPHERE_CELLS))])
            return self.save("in.nc", variables, attributes, n=SPHERE_CELLS)

        places = self.folder / "places.nc"
        self.report("stencil", SPHERE, "--operator=divergence", "--levels=1", "--output", places)
        lon, lat = dumped(places, "clon"), dumped(places, "clat")
        east, north = [math.degrees(a) % 360 for a in lon], [math.degrees(a) for a in lat]
        named = 'psi:coordinates = "y x"; x:units = "degrees_east"; y:units = "degrees_north";'
        clean = self.gradient(SPHERE, save(lon, lat, names=()))
        for arguments in [
            (lon, lat, f':uuidOfHGrid = "{UUID}";'),
            (lon, lat, "", ("clon", "clat"), "float"),
            (east, north, "", ("lon", "lat")),
            ([round(a, 2) for a in east], north, named, "xy"),
        ]:
            self.assertEqual(self.gradient(SPHERE, save(*arguments), ranks=2), clean)
        words = ["--operator=normal-gradient", "--input"]
        for arguments in [
            (lon[::-1], lat[::-1]),
            ([a + 0.05 for a in lon], lat),
            (east, [-a for a in north], named, "xy"),
            (lat[::-1], lat, "", ("clat",)),
        ]:
            self.assert_fails(["stencil", SPHERE, *words, save(*arguments)], "on another grid")
        self.assert_fails(["stencil", "torus:16x10", *words, save(lon, lat)], "on another grid")

    def outputs_on_each_set(self, **options):
        path = self.folder / "out.nc"
        for operator, letter, name in [
            ("divergence", "c", "div"),
            ("normal-gradient", "e", "grad_norm_psi"),
            ("curl", "v", "rot"),
        ]:
            words = ["--operator", operator, "--levels=2", "--output", path]
            self.report("stencil", SPHERE, *words, **options)
            yield path, letter, name

    def test_the_bounds_of_each_set_tile_the_sphere(self):
        for path, letter, _ in self.outputs_on_each_set(ranks=3):
            lon, lat = dumped(path, f"{letter}lon"), dumped(path, f"{letter}lat")
            bounds = dumped(path, f"{letter}lon_bnds"), dumped(path, f"{letter}lat_bnds")
            corners = list(map(on_sphere, *bounds))
            width = len(corners) // len(lon)
            areas = [
                signed_area(centre, corners[p * width + i], corners[p * width + (i + 1) % width])
                for p, centre in enumerate(map(on_sphere, lon, lat))
                for i in range(width)
            ]
            self.assertGreater(min(areas), -1e-14)
            self.assertAlmostEqual(sum(areas), 4 * math.pi, 10)

    @unittest.skipUnless(shutil.which("cdo"), "CDO is not installed")
    def test_cdo_remaps_the_output_conservatively(self):
        def means(*words):
            text = subprocess.check_output(["cdo", "-s", "outputf,%.9e", "-fldmean", *words])
            return [float(word) for word in text.split()]

        for path, _, name in self.outputs_on_each_set():
            squares, remapped = self.folder / "squares.nc", self.folder / "remapped.nc"
            subprocess.run(["cdo", "-s", "sqr", path, squares], check=True)
            subprocess.run(["cdo", "-s", "remapcon,r72x36", "-sqr", path, remapped], check=True)
            self.assertEqual(len(dumped(remapped, name)), 2 * 72 * 36)
            for before, after in zip(means(squares), means(remapped), strict=True):
                self.assertAlmostEqual(after / before, 1, 2)

    def test_bad_fields_leave_an_older_output(self):
        older = self.write("out.nc", "older")
        command = ["stencil", self.save("grid.nc", torus(), GEOMETRY), "--output", older, "--input"]
        square = fields() | {"u_vert": ("a, b", [[1.0] * VERTICES] * VERTICES)}
        self.assert_fails([*command, self.save("in.nc", square, a=VERTICES, b=VERTICES)], "several")
        timed = fields() | {"v_vert": ("nc, level, vertex", fields()["v_vert"][1] * 2)}
        self.assert_fails([*command, self.save("in.nc", timed)], "v_vert has both nc and level")
        self.assert_fails([*command, self.save("in.nc", fields()), "--levels", "4"], "in.nc has 3")
        self.assert_fails([*command, older], "would replace", status=2)
        self.assert_fails([*command[:3], command[1]], "would replace", status=2)
        self.assertEqual(older.read_text(), "older")
        self.assertEqual(run(*command[:3], self.folder / "no" / "out.nc").returncode, 1)
        self.assertEqual(list(self.folder.glob(".weft*")), [])


if __name__ == "__main__":
    unittest.main()
