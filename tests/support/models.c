/* Model problems on a box of nodes. */
#include "support/models.h"

#include "core/random.h"

#include <math.h>

enum {
    CHECKER_SIDE = 7
};

typedef struct point {
    int64_t at[3];
} point;

static int64_t nodes_in(const int64_t *sides) {
    return sides[0] * sides[1] * sides[2];
}

static point point_of(const int64_t *sides, int64_t node) {
    return (point){{node % sides[0], node / sides[0] % sides[1], node / sides[0] / sides[1]}};
}

/* Or -1, outside the box. */
static int64_t node_at(const int64_t *sides, point p) {
    for (int axis = 0; axis < 3; axis++)
        if (p.at[axis] < 0 || p.at[axis] >= sides[axis])
            return -1;
    return p.at[0] + sides[0] * (p.at[1] + sides[1] * p.at[2]);
}

static linear_system empty_system(int64_t rows, int64_t row_length, weft_type type) {
    return (linear_system){
        {rows, rows, .type = type, .entries = scratch(rows * row_length, sizeof(entry))},
        NULL,
        type};
}

static void append(sample *s, int64_t row, int64_t column, double value) {
    s->entries[s->count++] = (entry){row, column, s->type == WEFT_F32 ? (float)value : value};
}

int insulated_part_of(diffusion model, int64_t row) {
    return (int)(row % model.sides[0] * model.insulated / model.sides[0]);
}

static double coefficient_at(const diffusion *m, int64_t node) {
    point p = point_of(m->sides, node);
    int64_t side = m->box_side ? m->box_side : CHECKER_SIDE;
    uint64_t box = side == 1 ? weft_hash((uint64_t)node)
                             : (uint64_t)(p.at[0] / side + p.at[1] / side + p.at[2] / side);
    return m->jump > 0 && box % 2 ? m->jump : 1;
}

static double link_between(const diffusion *m, int64_t node, int64_t other, int axis) {
    double harmonic_mean = 2 / (1 / coefficient_at(m, node) + 1 / coefficient_at(m, other));
    uint64_t hash = weft_hash_pair((uint64_t)(node + other), (uint64_t)axis);
    return harmonic_mean * (axis == 0 && m->anisotropy > 0 ? m->anisotropy : 1) *
           (1 + m->noise * (double)(hash % 1024) / 1024);
}

/* The flow circles around the third axis. */
static double inflow(const diffusion *m, point p, int axis, int step) {
    if (axis == 2)
        return 0;
    double along = 2 * (double)p.at[axis] / (double)m->sides[axis] - 1;
    double across = 2 * (double)p.at[1 - axis] / (double)m->sides[1 - axis] - 1;
    return fmax(0, (axis ? step : -step) * m->peclet * across * (1 - along * along));
}

static void append_coupling(sample *s, int unknowns, int64_t node, int64_t other, double value) {
    for (int r = 0; r < unknowns; r++)
        for (int c = 0; c < unknowns; c++)
            append(s, node * unknowns + r, other * unknowns + c, r == c ? value : value / 8);
}

static void append_cell(sample *s, const diffusion *m, int64_t node) {
    double diagonal = m->shift;
    for (int face = 0; face < 6; face++) {
        int axis = face / 2, step = face % 2 ? 1 : -1;
        point p = point_of(m->sides, node), beyond = p;
        beyond.at[axis] += step;
        int64_t other = node_at(m->sides, beyond);
        bool is_insulated = m->insulated && (other < 0 || insulated_part_of(*m, node) !=
                                                              insulated_part_of(*m, other));
        if (m->sides[axis] == 1 || is_insulated)
            continue;
        double link = link_between(m, node, other < 0 ? node : other, axis);
        link += inflow(m, p, axis, step);
        diagonal += link;
        if (other >= 0)
            append_coupling(s, m->unknowns, node, other, -link);
    }
    append_coupling(s, m->unknowns, node, node, diagonal);
}

linear_system stretched_system(int64_t side, double aspect) {
    const double stiffness[] = {2, -1}, mass[] = {4.0 / 6, 1.0 / 6};
    const int64_t sides[] = {side, side, 1};
    linear_system s = empty_system(side * side, 9, WEFT_F64);
    for (int64_t node = 0; node < side * side; node++) {
        for (int k = 0; k < 9; k++) {
            int dx = k % 3 - 1, dy = k / 3 - 1;
            int64_t other = node_at(sides, (point){{node % side + dx, node / side + dy, 0}});
            if (other >= 0)
                append(&s.real, node, other,
                       stiffness[dx != 0] * mass[dy != 0] * aspect +
                           mass[dx != 0] * stiffness[dy != 0] / aspect);
        }
    }
    return s;
}

linear_system laplacian_of(int64_t nodes, const entry *edges, int64_t count, double shift) {
    linear_system s = empty_system(nodes, 2 + 2 * count / nodes, WEFT_F64);
    for (int64_t node = 0; node < nodes; node++)
        append(&s.real, node, node, shift);
    for (const entry *e = edges; e < edges + count; e++) {
        s.real.entries[e->row].value += e->value;
        s.real.entries[e->column].value += e->value;
        append(&s.real, e->row, e->column, -e->value);
        append(&s.real, e->column, e->row, -e->value);
    }
    return s;
}

linear_system diffusion_system(diffusion model) {
    model.unknowns = (int)weft_max(1, model.unknowns);
    linear_system s =
        empty_system(nodes_in(model.sides) * model.unknowns, 7 * model.unknowns, model.type);
    for (int64_t node = 0; node < nodes_in(model.sides); node++)
        append_cell(&s.real, &model, node);
    return s;
}

/* The velocities across the faces of one axis, numbered from `first`. Face i of line j lies after
 * cell i. */
static void append_velocities(sample *s, const stokes *model, int axis, int64_t faces,
                              int64_t first) {
    int64_t side = model->side, pressures = s->rows - side * side, step = axis ? side : 1;
    for (int64_t at = 0; at < faces * side; at++) {
        int64_t i = at % faces, j = at / faces, row = first + at;
        int64_t cell = pressures + (axis ? i * side + j : j * side + i);
        const int64_t links[] = {i > 0 ? -1 : 0, i + 1 < faces, j > 0 ? -faces : 0,
                                 j + 1 < side ? faces : 0};
        append(s, row, row, 4 + model->mass - (i + 1 == side));
        for (int k = 0; k < 4; k++)
            if (links[k] != 0)
                append(s, row, row + links[k], -1);
        for (int64_t after = 0; after < 2 && i + after < side; after++) {
            append(s, row, cell + after * step, after ? 1 : -1);
            append(s, cell + after * step, row, after ? 1 : -1);
        }
    }
}

linear_system stokes_system(stokes model) {
    int64_t side = model.side, faces[] = {side - !model.has_outflow, side - 1};
    linear_system s = empty_system((faces[0] + faces[1] + side) * side, 7, WEFT_F64);
    append_velocities(&s.real, &model, 0, faces[0], 0);
    append_velocities(&s.real, &model, 1, faces[1], faces[0] * side);
    for (int64_t row = s.real.rows - side * side; model.stabilisation && row < s.real.rows; row++)
        append(&s.real, row, row, -model.stabilisation);
    return s;
}

static void append_joint(sample *s, const int64_t *sides, int size, int64_t node) {
    double diagonal[3][3] = {{0}};
    for (int direction = 0; direction < 27; direction++) {
        const int step[] = {direction % 3 - 1, direction / 3 % 3 - 1, direction / 9 - 1};
        int squares = abs(step[0]) + abs(step[1]) + abs(step[2]);
        point p = point_of(sides, node);
        for (int axis = 0; axis < 3; axis++)
            p.at[axis] += step[axis];
        int64_t other = node_at(sides, p);
        if (squares == 0 || squares == 3 || (other < 0 && p.at[0] >= 0))
            continue;
        for (int k = 0; k < size * size; k++) {
            int64_t product = (int64_t)step[k / size] * step[k % size];
            double stiffness = (double)product / squares;
            diagonal[k / size][k % size] += stiffness;
            if (other >= 0 && stiffness != 0)
                append(s, node * size + k / size, other * size + k % size, -stiffness);
        }
    }
    for (int k = 0; k < size * size; k++)
        append(s, node * size + k / size, node * size + k % size, diagonal[k / size][k % size]);
}

truss make_truss(int64_t length, int64_t width, int64_t height) {
    const int64_t sides[] = {length, width, height}, nodes = nodes_in(sides);
    int size = height > 1 ? 3 : 2;
    truss t = {empty_system(nodes * size, 21, WEFT_F64), size,
               scratch(nodes * size, sizeof(double))};
    for (int64_t node = 0; node < nodes; node++) {
        append_joint(&t.system.real, sides, size, node);
        for (int axis = 0; axis < size; axis++)
            t.coordinates[node * size + axis] = (double)point_of(sides, node).at[axis];
    }
    return t;
}

int64_t *shuffle_nodes(linear_system *s, int unknowns, dice *d) {
    int64_t nodes = s->real.rows / unknowns, *numbers = scratch(nodes, sizeof *numbers);
    for (int64_t i = 0; i < nodes; i++) {
        int64_t other = roll(d, i + 1);
        numbers[i] = numbers[other];
        numbers[other] = i;
    }
    for (entry *e = s->real.entries; e < s->real.entries + s->real.count; e++) {
        e->row = numbers[e->row / unknowns] * unknowns + e->row % unknowns;
        e->column = numbers[e->column / unknowns] * unknowns + e->column % unknowns;
    }
    return numbers;
}

void shuffle_truss(truss *t, dice *d) {
    int size = t->dimensions;
    const int64_t *numbers = shuffle_nodes(&t->system, size, d);
    double *moved = scratch(t->system.real.rows, sizeof *moved);
    for (int64_t row = 0; row < t->system.real.rows; row++)
        moved[numbers[row / size] * size + row % size] = t->coordinates[row];
    t->coordinates = moved;
}
