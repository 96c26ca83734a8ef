"""Writers of PETSc, .npz and Harwell-Boeing files, from the formats' descriptions.

A matrix is (rows, cols, {(row, column): value}).
"""

import io
import random
import struct
import zipfile

from command import npy


def sample(rows, cols, seed, is_complex=False):
    dice = random.Random(seed)

    def value():
        return dice.uniform(-9, 9) * 10.0 ** dice.choice([0, 0, 0, -120, 120])

    places = {(dice.randrange(rows), dice.randrange(cols)) for _ in range(3 * rows)}
    values = {at: complex(value(), value()) if is_complex else value() for at in sorted(places)}
    return rows, cols, values


def reals(values):
    pairs = [(v.real, v.imag) if isinstance(v, complex) else (v,) for v in values]
    return [part for pair in pairs for part in pair]


def compressed(lines, entries):
    """The pointers, indices and values of entries that are keyed by (line, index)."""
    keys = sorted(entries)
    pointers = [sum(line < end for line, _ in keys) for end in range(lines + 1)]
    return pointers, [index for _, index in keys], [entries[key] for key in keys]


def transposed(entries):
    return {(column, row): value for (row, column), value in entries.items()}


def petsc_object(integers, values, width="i"):
    return struct.pack(f">{len(integers)}{width}{len(reals(values))}d", *integers, *reals(values))


def petsc_matrix(matrix, width="i"):
    rows, cols, entries = matrix
    pointers, columns, values = compressed(rows, entries)
    lengths = [end - start for start, end in zip(pointers, pointers[1:], strict=False)]
    return petsc_object([1211216, rows, cols, len(values), *lengths, *columns], values, width)


def petsc_vector(values, width="i"):
    return petsc_object([1211214, len(values)], values, width)


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def array(values, descr="<i4", shape=None):
    letter = {"i4": "i", "i8": "q", "f8": "d", "c16": "d"}[descr[1:]]
    data = struct.pack(f"{descr[0]}{len(reals(values))}{letter}", *reals(values))
    return npy(descr, shape or (len(values),), data)


def npz(matrix, layout="csr", compression=zipfile.ZIP_DEFLATED, **changes):
    rows, cols, entries = matrix
    if layout == "csc":
        pointers, indices, values = compressed(cols, transposed(entries))
    else:
        pointers, indices, values = compressed(rows, entries)
    members = {"indices": array(indices), "indptr": array(pointers)}
    if layout == "coo":
        members = {"row": array([row for row, _ in sorted(entries)]), "col": array(indices)}
    is_complex = any(isinstance(value, complex) for value in values)
    members |= {"format": npy("|S3", (), layout.encode()), "shape": array([rows, cols], "<i8")}
    members |= {"data": array(values, "<c16" if is_complex else "<f8")} | changes
    return zipped({f"{name}.npy": data for name, data in members.items() if data}, compression)


def cards(numbers, count, spelling):
    fields = [spelling % number for number in numbers]
    return "".join("".join(fields[at : at + count]) + "\n" for at in range(0, len(fields), count))


def harwell_boeing(matrix, kind="RUA", values=("(3E25.16)", 3, "%25.16E"), sides=()):
    """`sides` are whole right-hand sides."""
    rows, cols, entries = matrix
    pointers, indices, numbers = compressed(cols, transposed(entries))
    declared, *spelling = values
    is_pattern = kind[0] in "Pp"
    parts = [
        cards([pointer + 1 for pointer in pointers], 16, "%5d"),
        cards([index + 1 for index in indices], 26, "%3d"),
        "" if is_pattern else cards(reals(numbers), *spelling),
        cards(reals([value for side in sides for value in side]), *spelling),
    ]
    counts = [part.count("\n") for part in parts]
    header = f"{'A title, with 3 4 numbers':72}KEY\n" + cards([sum(counts), *counts], 5, "%14d")
    header += f"{kind:14}" + cards([rows, cols, len(indices), 0], 4, "%14d")
    header += f"{'(16I5)':16}{'(26I3)':16}{'' if is_pattern else declared:20}"
    header += f"{declared}\n{'F':14}{len(sides):14}{0:14}\n" if sides else "\n"
    return header + "".join(parts)
