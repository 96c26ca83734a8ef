"""Files as people save them, and files that must be refused with their line."""

import gzip
import io
import struct
import tarfile
import unittest

from command import BANNER, CommandTest, npy

BODY = "2 3 3\n1 1 1.5\n1 3 -250\n2 2 0.25\n"
CLEAN = BANNER + BODY
X, Y = [1, 2, 4], [-998.5, 0.5]


def archive(members, mode="w:gz", form=tarfile.PAX_FORMAT):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode, format=form) as tar:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def banner(kind):
    return f"%%MatrixMarket matrix {kind}\n"


SPELLINGS = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": "\ufeff" + CLEAN,
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": ("\ufeff" + BANNER + "% \u00e9\u010a\n" + BODY).encode("utf-16-be"),
    "utf-16 pairs": (BANNER + ("%" + "\U0001d465" * 500 + "\n") * 200 + BODY).encode("utf-16"),
    "utf-16 that grows": (BANNER + ("%" + "\u884c" * 500 + "\n") * 200 + BODY).encode("utf-16"),
    "upper": CLEAN.upper(),
    "tabs": CLEAN.replace(" ", "\t"),
    "no last line end": CLEAN.rstrip(),
    "blank lines": "\n" + CLEAN.replace("\n", " \n\n"),
    "comments": CLEAN.replace("\n", "\n% note\n").replace("-250", "-250 % big"),
    "comments first": "% exported\n\n# by hand\n%%%%\n" + CLEAN,
    "long header": BANNER + ("% " + "x" * 500 + "\n") * 9000 + BODY,
    "dos end": CLEAN + "\x1a",
    "fortran": CLEAN.replace("1.5", "0.15D+01").replace("-250", "-.25d3"),
    "real indices": CLEAN.replace("1 3 -", "1.0 3.000000e+00 -"),
    "decimal commas": CLEAN.replace(".", ","),
    "commas": BANNER + BODY.replace(" ", ","),
    "semicolons": BANNER + BODY.replace(" ", ";").replace(".", ","),
    "spaced commas": BANNER + BODY.replace(" ", " , "),
    "spaced semicolons": BANNER + BODY.replace(" ", " ; ").replace(".", ","),
    "closing semicolons": BANNER + BODY.replace("\n", ";\n").replace(".", ","),
    "padded rows": (CLEAN + "\n").replace(" ", ",").replace("\n", ",,\r\n"),
    "mixed but clear": BANNER + "2 3 3\n1,1 1.5\n1 3,-250\n2 2, 0.25\n",
    "array": banner("array real general") + "2 3\n1.5\n0\n0\n.25\n-250\n0\n",
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip in two": gzip.compress(BANNER.encode()) + gzip.compress(BODY.encode()),
    "collection": archive({"m/m_b.mtx": "no" * 400, "m/README.txt": "no", "m/m.mtx": CLEAN}),
    "tar of one": archive({"._a.mtx": "no", "a.mtx": CLEAN, "b.txt": "no"}),
    "plain tar": archive({"m/m.mtx": CLEAN, "m/m_coord.mtx": "no"}, "w"),
}

PACKED = gzip.compress(
    (BANNER + "9 9 3000\n" + "".join(f"1 1 {i}\n" for i in range(3000))).encode()
)
SYMMETRIC = banner("coordinate real symmetric")

FAULTS = [
    ("", "line 1: the file is empty"),
    (BODY, "line 1: expected a first line like"),
    (CLEAN.replace("Market", "Markt"), "real general', not '%%MatrixMarkt'"),
    ("% only\n", "line 1: expected a first line like"),
    ("% note\n" + CLEAN.replace("1 3 -", "1 4 -"), "line 5: column 4 is outside"),
    (banner("coordinate complex general") + BODY, "line 3: expected an imaginary part"),
    (banner("coordinate complex general") + "2 3 1\n1 1 1 2 3\n", "line 3: expected nothing after"),
    (banner("coordinate real") + BODY, "line 1: expected 'general'"),
    (banner("array pattern general") + BODY, "line 1: expected 'real', 'complex' or"),
    (BANNER + "% only\n", "line 2: the file ends before"),
    (BANNER + "2 3\n", "line 2: expected the number of entries"),
    (BANNER + "-2 3 1\n1 1 1\n", "line 2: expected the number of rows, not '-2'"),
    (BANNER + "2 3 900000000000\n1 1 1\n", "line 2: the header promises 900000000000"),
    (gzip.compress((BANNER + "2 3 900000000000\n").encode()), "line 2: the header promises"),
    (BANNER + "900000000000 3 1\n1 1 1\n", "use more ranks"),
    (banner("array real general") + f"{10**15} {10**15}\n", "line 2: no file can hold"),
    (SYMMETRIC + BODY, "line 2: a matrix with symmetry must be square"),
    (CLEAN[:-9], "line 4: the file ends after 2 of the 3"),
    (CLEAN[:-5], "line 5: expected a finite double"),
    *[(CLEAN[:-5] + cut, "line 5: expected a finite") for cut in ["1.5e", "1.5E-", "-", "1.#IN"]],
    (CLEAN + "1 2 3\n", "line 6: there are more entries"),
    (CLEAN.replace("1 3 -", "0 3 -"), "line 4: row 0 is outside 1 to 2: Matrix Market counts"),
    (CLEAN.replace("1 3 -", "1 4 -"), "line 4: column 4 is outside 1 to 3"),
    (CLEAN.replace("1 3 -", f"1 {2**64 + 1} -"), "line 4: expected a column number"),
    (CLEAN.replace("1 3 -", "1.5 3 -"), "line 4: expected a row number, not '1.5'"),
    (CLEAN.replace("-250", "#DIV/0!"), "line 4: expected a finite double, inf or nan, not '#DIV"),
    (BANNER + "2 3 2\n2 1 1e308\n2 1 1e308\n", "repeated entries in row 2 is too large for f64"),
    (CLEAN.replace("-250", "abc"), "line 4: expected a finite double"),
    (CLEAN.replace("-250", "1e999"), "line 4: expected a finite double"),
    (CLEAN.replace("-250", "-2\x0050"), "line 4: expected a finite double"),
    (CLEAN.replace("-250", "1.#J"), "line 4: expected a finite double, inf or nan, not '1.#J'"),
    (CLEAN.replace("-250", "1,#IO"), "line 4: expected a finite double"),
    (banner("coordinate pattern general") + "1 1 1\n1 1.#INF\n", "line 3: expected a column"),
    (CLEAN.replace("-250", "-250 7"), "line 4: expected nothing after the value"),
    (CLEAN.replace("-250", "1,250"), "line 4: the comma in '1,250'"),
    (CLEAN.replace("1 1 1.5", "1 1,5"), "line 3: the comma after the column may be a decimal"),
    (CLEAN.replace("1 1 1.5", "1;1,5"), "line 3: the comma after the column"),
    (CLEAN.replace("1 1 1.5", "1 1 ,5"), "line 3: the comma after the column"),
    (CLEAN.replace("1 1 1.5", "1,1,1,5"), "line 3: expected a finite double"),
    (CLEAN.replace("1 1 1.5", "1;;1;5"), "line 3: expected a column number"),
    (CLEAN.replace("1 1 1.5", "1;1;1;5"), "line 3: expected nothing after the value"),
    (CLEAN.replace("-250", "-250" + " " * 70000), "line 4: the line is longer"),
    (SYMMETRIC + "2 2 2\n2 1 5\n1 2 5\n", "line 4: the header declares symmetry"),
    (banner("coordinate real skew-symmetric") + "2 2 1\n1 1 5\n", "line 3: a skew-symmetric"),
    (CLEAN.rstrip().encode("utf-16")[:-1], "the UTF-16 text is invalid or cut short"),
    (CLEAN.encode("utf-16").replace(b"-\0", b"\0\xdc"), "the UTF-16 text is invalid"),
    (PACKED[: len(PACKED) // 2], "the gzip data ends early"),
    (PACKED[:-8] + bytes(8), "the gzip data is corrupt"),
    (archive({"m/m.mtx": CLEAN})[:-4], "the gzip data ends early"),
    (archive({"a.mtx": CLEAN, "b.mtx": CLEAN}), "the archive has 2 files"),
    (b"MATLAB 5.0 MAT-file", "this is MATLAB's format"),
]

VECTOR = "%%MatrixMarket vector "

VECTORS = {
    "column": "1\n2\n4",
    "titled": "\ufeffx value\r\n1\r\n\r\n2.0\r\n4e0\r\n",
    "padded": "x;\n1;\n2;\n4;\n;\n",
    "commented": "# from savetxt\n1\n2\n4\n",
    "array": banner("array integer general") + "3 1\n1\n2\n4\n",
    "comment first": "% x\n" + banner("array real general") + "3 1\n1\n2\n4\n",
    "row": banner("array real general") + "1 3\n1\n2\n4\n",
    "coordinate": BANNER + "3 1 4\n3 1 1\n1 1 1\n2 1 2\n3 1 3\n",
    "vector banner": VECTOR + "array real general\n3\n1\n2\n4\n",
    "vector banner with two sizes": VECTOR + "array real general\n3 1\n1\n2\n4\n",
    "vector of coordinates": VECTOR + "coordinate real general\n3 3\n3 4\n1 1\n2 2\n",
    "pandas": ",0\n0,1.0\n1,2.0\n2,4.0\n",
    "pandas of integers": ",0\n0,1\n1,2\n2,4\n",
    "pandas without index": "0\n1\n2\n4\n",
    "pandas without header": "0,1.0\n1,2.0\n2,4.0\n",
    "pandas of a slice": "node,b\n7,1\n8,2\n9,4\n",
    "pandas of two columns": "0,1\n0,1.0\n1,2.0\n2,4.0\n",
    "pandas with tabs": "\t0\n0\t1.0\n1\t2.0\n2\t4.0\n",
    "pandas as text": "     0\n0  1.0\n1  2.0\n2  4.0\n",
    "pandas with dates": ",b\n2020-01-01 06:00,1\n2020-01-02 06:00,2\n2020-01-03 06:00,4\n",
    "pandas with times": ",b\n0.0,1\n0.5,2\n1.0,4\n",
    "pandas with names": 'name,0\na,1\n"b, ""c""",2\nd,4\n',
    "pandas in a row": ",0,1,2\n0,1.0,2.0,4.0\n",
    "pandas in a row without index": "0,1,2\n1.0,2.0,4.0\n",
    "a year as header": "2024\n1.0\n2.0\n4.0\n",
    "write.csv": '"","x"\n"1",1\n"2",2\n"3",4\n',
    "write.csv2": '"";"x"\n"1";1,000\n"2";2,0\n"3";4\n',
    "write.table": '"x"\n"1" 1\n"2" 2\n"3" 4\n',
    "write.table with commas": '"x"\n"1",1\n"2",2\n"3",4\n',
    "write.csv in a row": '"","V1","V2","V3"\n"1",1,2,4\n',
    "savetxt with an index": "0.0e+00 1.0e+00\n1.0e+00 2.0e+00\n2.0e+00 4.0e+00\n",
    "decimal commas under a header": "b\n1,0\n2\n4,00\n",
    "pandas in a row without header": "0,1.0,2.0,4.0\n",
    "one row with quoted commas": '"1,0","2,0",4\n',
    "quoted": '"1"\n"2,0"\n" 4"\n',
    "titles": "Run 3\n2024 results\n\n\u0394p (Pa)\n1\n2\n4\n",
    "title and an empty cell": 'Right side\n""\n0\n1\n2\n4\n',
    "a real number as header": ",0.5\n0,1\n1,2\n2,4\n",
    "title above a table": "Right side;\n;\ni;b\n1;1\n2;2\n3;4\n",
    "title of two cells": "Exported,today\n1,\n2,\n4,\n",
    "in the second column": ",\n,b\n,1\n,2\n,4\n",
    "unicode text": "i\tb\r\n1\t1\r\n2\t2\r\n3\t4\r\n".encode("utf-16"),
    "comments after": "1 # one\n2% two\n#NOTE\n4\n",
    "one row": "1,2,4",
    "one row with blanks": "  1.0  2.0  4.0 \n\n",
    "one row with decimal commas": "a;b;c\r\n1,0;2,0;4,0;\r\n",
    "one row with a name": 'Right side\nb, "1", "2", "4"\n',
    "npy": npy("<f8", (3,), struct.pack("<3d", *X)),
    "npy of floats": npy(">f4", (3, 1), struct.pack(">3f", *X), version=2),
    "npy of integers": npy("<i8", (1, 3), struct.pack("<3q", *X)),
    "packed npy": gzip.compress(npy(">i4", (3,), struct.pack(">3i", *X))),
}

VECTOR_FAULTS = [
    ("1\n2\n", "has 2 elements, but 3 are needed"),
    ("# only\n", "has 0 elements"),
    ("1\n2\n4\n8\n", "has 4 elements"),
    ("0.5\n1.5\n2.5\n3.5\n", "has 4 elements"),
    ("x\n0\n1\n2\n4\n", "has 4 elements"),
    ("l\n2\n4\n", "has 2 elements, but 3 are needed; line 1 was taken for a title: 'l'"),
    ("words\n", "line 1: expected one number, not 'words'"),
    ("5 1\n6 2\n7 4\n", "line 1: expected one number on the line"),
    ("1.5,1\n2.5,2\n3.5,4\n", "line 1: expected one number on the line"),
    ('"1,5",1\n"2,5",2\n"3,5",4\n', "line 1: expected one number on the line"),
    ("0,1,2,4\n", "has 4 elements"),
    ("1,5\n2,5\n3,5\n", "line 1: the comma in '1,5'"),
    ("0\n1,5\n2,5\n3,5\n", "line 2: the comma in '1,5'"),
    ("Pressure, Pa\n1,5\n2,5\n3,5\n", "line 2: the comma in '1,5'"),
    ("1,234.5\n2,345.6\n3,456.7\n", "line 1: the comma in '1,234.5'"),
    ('"1,234"\n2\n4\n', "line 1: the comma in '1,234' may be a decimal mark or may part thous"),
    ("0,5;\n1.234;\n4;\n", "line 2: the point in '1.234'"),
    (",0\n0,1\n2,4\n1,2\n", "line 3: expected the index 1, not 2"),
    (",0\n0,1\n1,\n2,4\n", "line 3: expected an index and one number"),
    ("i,b\n0,\n1,1\n2,2\n3,4\n", "line 2: expected an index and one number"),
    (",0\n0,\n1,\n2,\n", "line 2: expected an index and one number"),
    *[
        (blank, "line 1: expected an index and one number, but the cell after")
        for blank in ["0,\n1,\n2,\n", "1;\n2;\n3;", "0\t\n1\t\n2\t\n", '"1",""\n"2",""\n"3",""\n']
    ],
    ("node,b\n7,\n8,\n9,\n", "line 2: expected an index and one number"),
    ("Right side\n0,\n1,\n2,\n", "line 2: expected an index and one number"),
    ('0\n1\n""\n4\n', "line 3: expected one number, but the cell is empty"),
    ('"","x"\n"1",1\n"2",NA\n"3",4\n', "line 3: expected one number, not 'NA'"),
    ("i,b\n1,1\n2,2\n3,4\nTotal,7\n", "line 5: expected one number on the line"),
    *[
        (form.format(cell), f"line {line}: expected one number, not '{cell}'")
        for cell in ["#DIV/0!", "#N/A", "#NAME?", "#WERT!", "Err:502", "NA"]
        for form, line in [("{}\n1\n2\n4\n", 1), ("1\n{}\n2\n4\n", 2), ("1,{},4\n", 1)]
    ],
    (banner("array real general") + "3 1\n1\n#REF!\n2\n4\n", "line 4: expected one number"),
    ("1\n2%\n4\n", "line 2: expected one number, not '2%'"),
    ("1,,4\n", "line 1: expected one number, but the cell is empty (element 2"),
    ("1,2,4,8\n", "has 4 elements"),
    ("1,2,4\n1,2,4\n", "line 1: expected one column or one row"),
    (",a,b\n0,1,2\n1,2,3\n2,4,5\n", "line 2: expected one column or one row"),
    (",a,b\n0,1,2\n", "has 2 elements"),
    ("2e400\n1\n2\n4\n", "line 1: 2e400 is too large for f64"),
    (VECTOR + "array real general\n3\n1\n2e400\n4\n", "line 4: expected a finite double"),
    (VECTOR + "coordinate real general\n3 1\n1 1 1\n", "line 3: expected nothing after"),
    (gzip.compress(VECTORS["npy"])[:-8] + bytes(8), "the gzip data is corrupt"),
    ("1\n2,5\n4\n", "line 2: the comma in '2,5'"),
    ("1\nx\n4\n", "line 2: expected one number"),
    (CLEAN, "line 2: this is a 2 x 3 matrix"),
    (npy("<c16", (3,), bytes(48)), "complex"),
    (npy("<f8", (2, 3), bytes(48)), "2 x 3, not a vector"),
    (npy("<f8", (3, 2), bytes(40)), "truncated"),
    (npy("<f8", (3,), bytes(20)), "truncated"),
    (npy("<f8", (3,), b"")[:30], "truncated"),
]


def some_on_ranks(number):
    return 3 if number % 6 == 2 else 0


class Files(CommandTest):
    def test_spellings_of_a_matrix(self):
        for number, (name, content) in enumerate(SPELLINGS.items()):
            with self.subTest(name):
                y = self.multiply(self.write("a.mtx", content), X, ranks=some_on_ranks(number))
                self.assertEqual(y, Y)

    def test_fields_and_symmetries(self):
        for text, y in [
            (banner("coordinate pattern symmetric") + "3 3 2\n2 1\n3 3\n", [2, 1, 4]),
            (banner("coordinate integer general") + "1 3 1\n1 3 -7\n", [-28]),
            (SYMMETRIC + "3 3 2\n1 2 5\n3 2 1\n", [10, 9, 2]),
            (banner("array real symmetric") + "3 3\n1\n2\n3\n4\n5\n6\n", [17, 30, 37]),
            (banner("array real skew-symmetric") + "3 3\n1\n2\n3\n", [-10, -11, 8]),
        ]:
            self.assertEqual(self.multiply(self.write("a.mtx", text), X), y)

    def test_microsoft_spellings_of_inf_and_nan(self):
        words = ["1.#INF", "-1.#INF00e+000", "1,#INF", "1.#QNAN0", "-1.#IND00", "1.#SNAN", "2#INF"]
        lines = "".join(f"{row} 1 {word}\n" for row, word in enumerate(words, 1))
        y = self.multiply(self.write("a.mtx", BANNER + "7 1 7\n" + lines), ["1.#INF"])
        self.assertEqual(str(y), "[inf, -inf, inf, nan, nan, nan, inf]")
        y = self.multiply(self.folder / "a.mtx", [1])
        self.assertEqual(str(y), "[inf, -inf, inf, nan, nan, nan, 2.0]")

    def test_a_pipe(self):
        for name in ["utf-16", "gzip", "collection", "tar of one", "plain tar"]:
            with self.subTest(name):
                self.assertEqual(self.multiply("/dev/stdin", X, input=SPELLINGS[name]), Y)
        for content, phrase in [
            (archive({"a.mtx": CLEAN, "b.mtx": CLEAN}), "the archive has 2 files"),
            (archive({".a.mtx": CLEAN}), "the archive has no file"),
            (archive({"a.mtx": CLEAN})[:-4], "the gzip data ends early"),
            (archive({"a.mtx": CLEAN}, "w")[: 510 + len(CLEAN)], "archive is truncated"),
        ]:
            self.assert_fails(["spmv", "/dev/stdin", "--device=cpu"], phrase, input=content)

    def test_long_paths_in_an_archive(self):
        name = "m" * 90
        beside = {f"data/{name}/{name}_b.mtx": "no", f"data/{name}/{name}.mtx": CLEAN}
        alone = {f"{'d' * 120}/a.mtx": CLEAN, "b.txt": "no"}
        for form in [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT]:
            for members in [beside, alone]:
                path = self.write("a.tar.gz", archive(members, form=form))
                self.assertEqual(self.multiply(path, X), Y)

    def test_faults_of_a_matrix(self):
        for number, (content, phrase) in enumerate(FAULTS):
            with self.subTest(phrase):
                path = self.write("a.mtx", content)
                self.assert_fails(
                    ["spmv", path, "--device=cpu"], path, phrase, ranks=some_on_ranks(number)
                )
        self.assert_fails(["spmv", self.folder], "is a folder")
        large = self.write("a.mtx", CLEAN.replace("-250", "1e60"))
        self.assert_fails(
            ["spmv", large, "--precision", "f32"], "line 4: 1e60 is too large for f32"
        )

    def test_spellings_of_a_vector(self):
        matrix = self.write("a.mtx", CLEAN)
        for number, (name, content) in enumerate(VECTORS.items()):
            with self.subTest(name):
                y = self.multiply(matrix, self.write("x", content), ranks=some_on_ranks(number))
                self.assertEqual(y, Y)

    def test_faults_of_a_vector(self):
        matrix = self.write("a.mtx", CLEAN)
        for number, (content, phrase) in enumerate(VECTOR_FAULTS):
            with self.subTest(phrase):
                path = self.write("x", content)
                words = ["spmv", matrix, "--x", path, "--device=cpu"]
                self.assert_fails(words, path, phrase, ranks=some_on_ranks(number + 1))

    def read(self, content, length, *arguments, **options):
        """The vector, by way of the identity."""
        ones = "".join(f"{i} {i} 1\n" for i in range(1, length + 1))
        identity = self.write("a.mtx", BANNER + f"{length} {length} {length}\n" + ones)
        return self.multiply(identity, self.write("x", content), *arguments, **options)

    def test_the_length_decides_between_two_readings(self):
        for content, x in [
            ("0\n1.5\n2.5\n", [1.5, 2.5]),
            ("0\n1.5\n2.5\n", [0, 1.5, 2.5]),
            ("0,1.5\n", [1.5]),
            ("0,1.5\n", [0, 1.5]),
            ("0,1\n2.5,1.5\n", [2.5, 1.5]),
            ("0,1\n1,1.5\n", [1, 1.5]),
        ]:
            for ranks in [0, 3]:
                self.assertEqual(self.read(content, len(x), ranks=ranks), x)

    def test_a_cut_shows_where_the_numbers_have_a_fixed_format(self):
        x = [1.5, -2.25, 0.125, 3.5, 4.75, 1.375e-3]
        forms = [
            lambda cells: "\n".join(cells),
            lambda cells: "\r\n".join(f"{i},{cell}" for i, cell in enumerate(cells)),
            lambda cells: ", ".join(cells),
            lambda cells: BANNER
            + "6 1 6\n"
            + "\n".join(f"{i + 1} 1 {cell}" for i, cell in enumerate(cells)),
        ]
        words = ["spmv", self.folder / "a.mtx", "--device=cpu", "--x"]
        for number, form in enumerate(forms):
            for spec, cuts in (".6e", [1, 4, 7, 10]), (".6f", [1, 5]):
                whole = form([format(value, spec) for value in x])
                self.assertEqual(self.read(whole, 6), x)
                for cut in cuts:
                    path = self.write("x", whole[:-cut])
                    ranks = 3 if number == cut - 1 else 0
                    self.assert_fails([*words, path], "it is truncated", ranks=ranks)

    def test_a_short_last_number_is_no_cut_by_itself(self):
        for cells in [
            ["1.25", "2.25", "3.75", "4.25", "5.5"],
            ["1.0", "2.0", "3.0", "4.0", "5"],
            ["1.50", "2.00", "3.25", "4.00", "0"],
            ["6.500", "7.500", "8.500", "9.500", "10.50"],
            ["1.50", "2.00", "3.25", "4.00", "5\n"],
            ["1.50", "2.00", "3.25", "4.00", "5.00 # run 2"],
        ]:
            x = [float(cell.split()[0]) for cell in cells]
            self.assertEqual(self.read("\n".join(cells), 5), x)

    def test_marks_of_thousands(self):
        self.assertEqual(self.read('"1,234.5"\n"-1,234,567"\n1.5\n', 3), [1234.5, -1234567, 1.5])
        self.assertEqual(self.read("1.234,5;1,234;\u22120,5\n", 3), [1234.5, 1.234, -0.5])

    def test_long_vectors(self):
        x = [i + 0.25 for i in range(200000)]
        row, names = ",".join(map(str, x)), ",".join(map(str, range(len(x))))
        table = ",0\n" + "".join(f"{i},{value}\n" for i, value in enumerate(x))
        for content in [row, f",{names}\n0,{row}\n", table, "0\n" + row.replace(",", "\n")]:
            self.assertEqual(self.read(content, len(x), "--threads=1", ranks=2), x)
        words = ["spmv", self.folder / "a.mtx", "--device=cpu", "--threads=1", "--x"]
        gap = self.write("x", table.replace("\n190000,", "\n190001,"))
        self.assert_fails([*words, gap], "line 190002: expected the index 190000", ranks=2)

    def test_a_vector_that_overflows_f32_is_refused(self):
        words = ["spmv", self.write("a.mtx", CLEAN), "--precision=f32", "--x"]
        for content in [
            "1\n1e39\n4\n",
            "1,1e39,4\n",
            ",0\n0,1\n1,1e39\n2,4\n",
            VECTOR + "coordinate real general\n3 2\n2 3e38\n2 3e38\n",
            npy("<f8", (3,), struct.pack("<3d", 1, 1e39, 4)),
        ]:
            self.assert_fails([*words, self.write("x", content)], "too large for f32")

    def test_two_bare_columns_are_not_taken_for_a_real_part(self):
        x = self.write("x", "1 0.5\n2 0.5\n3 0.5\n")
        words = ["spmv", self.write("a.mtx", CLEAN), "--complex", "--x", x]
        self.assert_fails(words, "line 1: the two columns may be")

    def test_npy_output(self):
        output = self.folder / "y.npy"
        x = self.write("x", VECTORS["npy"])
        self.report("spmv", self.write("a.mtx", CLEAN), "--x", x, "--output", output)
        header = "{'descr': '<f8', 'fortran_order': False, 'shape': (2,), }".ljust(117) + "\n"
        self.assertEqual(
            output.read_bytes(), b"\x93NUMPY\1\0v\0" + header.encode() + struct.pack("<2d", *Y)
        )


if __name__ == "__main__":
    unittest.main()
