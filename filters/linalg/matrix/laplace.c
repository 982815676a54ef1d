/* The 7-point Laplacian with Dirichlet borders. Point (x, y, z) is row x + nx (y + ny z). */
#include "filters/linalg/matrix/generate.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    AXES = 3
};

static int64_t laplace_fill(const void *model, weir_region rows, weir_entry *entries)
{
    const int64_t *size = model;
    int64_t stride[AXES] = {1, size[0], size[0] * size[1]};
    int64_t at[AXES];
    for (int axis = 0; axis < AXES; axis++)
        at[axis] = rows.first_row / stride[axis] % size[axis];

    weir_entry *out = entries;
    for (int64_t row = rows.first_row; row < rows.first_row + rows.rows; row++) {
        for (int axis = AXES - 1; axis >= 0; axis--)
            if (at[axis] > 0)
                *out++ = (weir_entry){(uint32_t)row, (uint32_t)(row - stride[axis]), -1};
        *out++ = (weir_entry){(uint32_t)row, (uint32_t)row, 2 * AXES};
        for (int axis = 0; axis < AXES; axis++)
            if (at[axis] + 1 < size[axis])
                *out++ = (weir_entry){(uint32_t)row, (uint32_t)(row + stride[axis]), -1};

        for (int axis = 0; axis < AXES && ++at[axis] == size[axis]; axis++)
            at[axis] = 0;
    }
    return out - entries;
}

static weir_status count_points(const char *name, const int64_t size[AXES], int64_t *points)
{
    *points = 1;
    for (int axis = 0; axis < AXES; axis++) {
        if (size[axis] < 1)
            return weir_fail(WEIR_BAD_INPUT, "%s: each size must be at least 1", name);
        if (size[axis] > WEIR_MATRIX_MAX_ROWS / *points)
            return weir_fail(WEIR_BAD_INPUT,
                             "%s: the grid has more points than the limit of %" PRId64 " rows",
                             name, WEIR_MATRIX_MAX_ROWS);
        *points *= size[axis];
    }
    return WEIR_OK;
}

weir_status weir_matrix_laplace(weir_session *session, const int64_t size[3], weir_matrix **matrix)
{
    char *name = weir_format("laplace %" PRId64 " %" PRId64 " %" PRId64, size[0], size[1], size[2]);
    matrix_generator generator = {
        .name = name,
        .row_entries = 2 * AXES + 1,
        .model = size,
        .fill = laplace_fill,
    };
    *matrix = NULL;
    weir_status status = count_points(name, size, &generator.rows);
    if (!status)
        status = matrix_generate(session, &generator, matrix);
    free(name);
    return status;
}
