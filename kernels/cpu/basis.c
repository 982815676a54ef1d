/* Gram matrices and products with a tall basis. Both take a few columns of the basis, a panel, at a
 * time, against one strip of the other vectors, so that the small matrix stays in registers. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/strip.h"

#include <string.h>

enum {
    PANEL_COLUMNS = 4,
    STEP_ROWS = 4,
    PAIR_ROWS = 2 * STEP_ROWS,
    PAIR_VECTORS = 2 * PAIR_ROWS / LANES,
    CHAINS = 8,          /* independent sums that keep the multiply-add units busy */
    CHUNK_VALUES = 2048, /* of the other vectors, which stay in the nearest cache */
};

typedef struct panel {
    int64_t rows;
    const double *basis;
    int64_t basis_stride;
    const double *in; /* gram's w, or gemm's c */
    double *out;      /* gram's result, or gemm's y */
    int64_t stride;   /* of both */
    double alpha;
    const double *next; /* the panel to prefetch, taken as `rows` rows without gaps */
} panel;

typedef void panel_kernel(int columns, const panel *work);

/* A slice of one block ends too soon for the hardware's prefetcher to keep memory busy. */
SPECIALISED void prefetch_step(int columns, const panel *work, int64_t row)
{
    UNROLLED
    for (int i = 0; i < STEP_ROWS * columns; i += LINE_BYTES / (int)sizeof(double))
        prefetch_far(work->next + row * columns + i);
}

SPECIALISED void gram_row(int columns, int width, const panel *work, int64_t row, strip *sums)
{
    strip w = strip_load(width, work->in + row * work->stride);
    UNROLLED
    for (int i = 0; i < columns; i++)
        strip_add(width, &sums[i], work->basis[row * work->basis_stride + i], &w);
}

SPECIALISED void gram_panel(int columns, int width, panel work)
{
    int chains = columns * strip_registers(width);
    int copies = 4 * chains <= CHAINS ? 4 : 2 * chains <= CHAINS ? 2 : 1;
    strip sums[CHAINS] = {0};
    int64_t row = 0;
    for (; row + STEP_ROWS <= work.rows; row += STEP_ROWS) {
        prefetch_step(columns, &work, row);
        UNROLLED
        for (int i = 0; i < STEP_ROWS; i++)
            gram_row(columns, width, &work, row + i, &sums[i % copies * columns]);
    }
    for (; row < work.rows; row++)
        gram_row(columns, width, &work, row, sums);
    UNROLLED
    for (int i = 0; i < copies * columns; i++)
        strip_add_to(width, work.out + i % columns * work.stride, 1.0, &sums[i]);
}

SPECIALISED void gemm_row(int columns, int width, const panel *work, int64_t row,
                          const strip *factors)
{
    strip sum = strip_load(width, work->out + row * work->stride);
    UNROLLED
    for (int i = 0; i < columns; i++)
        strip_add(width, &sum, work->basis[row * work->basis_stride + i], &factors[i]);
    strip_store(width, work->out + row * work->stride, &sum);
}

SPECIALISED void gemm_panel(int columns, int width, panel work)
{
    strip factors[PANEL_COLUMNS] = {0};
    UNROLLED
    for (int i = 0; i < columns; i++) {
        strip c = strip_load(width, work.in + i * work.stride);
        strip_add(width, &factors[i], work.alpha, &c);
    }
    int64_t row = 0;
    for (; row + STEP_ROWS <= work.rows; row += STEP_ROWS) {
        prefetch_step(columns, &work, row);
        UNROLLED
        for (int i = 0; i < STEP_ROWS; i++)
            gemm_row(columns, width, &work, row + i, factors);
    }
    for (; row < work.rows; row++)
        gemm_row(columns, width, &work, row, factors);
}

/* When both blocks have two columns, a vector holds several whole rows. The 2 x 2 matrix then acts
 * by its diagonal on a vector as it is, and by its other entries on the vector with each row's
 * columns swapped. */
static inline vector swap_columns(vector rows)
{
#if LANES == 8
    return (vector){rows[1], rows[0], rows[3], rows[2], rows[5], rows[4], rows[7], rows[6]};
#elif LANES == 4
    return (vector){rows[1], rows[0], rows[3], rows[2]};
#else
    return (vector){rows[1], rows[0]};
#endif
}

static void gram_pairs(panel work)
{
    vector straight[PAIR_VECTORS] = {0};
    vector crossed[PAIR_VECTORS] = {0};
    for (int64_t row = 0; row < work.rows; row += PAIR_ROWS) {
        prefetch_step(4, &work, row / 2);
        UNROLLED
        for (int i = 0; i < PAIR_VECTORS; i++) {
            vector v = ((const vector *)(work.basis + 2 * row))[i];
            vector w = ((const vector *)(work.in + 2 * row))[i];
            straight[i] += v * w;
            crossed[i] += v * swap_columns(w);
        }
    }
    for (int i = 1; i < PAIR_VECTORS; i++) {
        straight[0] += straight[i];
        crossed[0] += crossed[i];
    }
    for (int lane = 0; lane < LANES; lane++) {
        work.out[lane % 2 ? 3 : 0] += straight[0][lane];
        work.out[lane % 2 ? 2 : 1] += crossed[0][lane];
    }
}

static void gemm_pairs(panel work)
{
    vector straight = {0};
    vector crossed = {0};
    for (int lane = 0; lane < LANES; lane++) {
        straight[lane] = work.alpha * work.in[lane % 2 ? 3 : 0];
        crossed[lane] = work.alpha * work.in[lane % 2 ? 1 : 2];
    }
    for (int64_t row = 0; row < work.rows; row += PAIR_ROWS) {
        prefetch_step(4, &work, row / 2);
        UNROLLED
        for (int i = 0; i < PAIR_VECTORS; i++) {
            vector v = ((const vector *)(work.basis + 2 * row))[i];
            vector *y = (vector *)(work.out + 2 * row) + i;
            *y = *y + straight * v + crossed * swap_columns(v);
        }
    }
}

#define DEFINE_KERNEL(name, width)                                                                 \
    static void name##_##width(int columns, const panel *work)                                     \
    {                                                                                              \
        if (columns == 4)                                                                          \
            name(4, width, *work);                                                                 \
        else if (columns == 3)                                                                     \
            name(3, width, *work);                                                                 \
        else if (columns == 2)                                                                     \
            name(2, width, *work);                                                                 \
        else                                                                                       \
            name(1, width, *work);                                                                 \
    }
#define DEFINE_KERNELS(width) DEFINE_KERNEL(gram_panel, width) DEFINE_KERNEL(gemm_panel, width)
FOR_STRIP_WIDTHS(DEFINE_KERNELS)

#define LIST_GRAM(width) [width] = gram_panel_##width,
#define LIST_GEMM(width) [width] = gemm_panel_##width,

typedef struct kernel_set {
    panel_kernel *strips[8 + 1];
    void (*pairs)(panel work); /* takes a multiple of PAIR_ROWS rows */
    bool small_is_out;
} kernel_set;

static const kernel_set gram_kernels = {{FOR_STRIP_WIDTHS(LIST_GRAM)}, gram_pairs, true};
static const kernel_set gemm_kernels = {{FOR_STRIP_WIDTHS(LIST_GEMM)}, gemm_pairs, false};

static void run_panel(const kernel_set *kernels, int columns, panel work)
{
    if (work.stride == 2 && work.basis_stride == 2 && work.rows % PAIR_ROWS == 0) {
        kernels->pairs(work);
        return;
    }
    for (int left = (int)work.stride; left > 0;) {
        int width = strip_width(left);
        kernels->strips[width](columns, &work);
        work.in += width;
        work.out += width;
        left -= width;
    }
}

/* Runs each panel of the basis on `work.rows` rows from `first_row`. */
static void sweep_basis(const kernel_set *kernels, const weir_columns *v, int count,
                        int64_t first_row, panel work)
{
    for (int block = 0; block < count; block++) {
        const double *next = block + 1 < count ? v[block + 1].data + first_row * v[block + 1].width
                                               : v[0].data + (first_row + work.rows) * v[0].width;
        work.basis_stride = v[block].width;
        for (int column = 0; column < v[block].width; column += PANEL_COLUMNS) {
            int left = v[block].width - column;
            int columns = left < PANEL_COLUMNS ? left : PANEL_COLUMNS;
            work.basis = v[block].data + first_row * v[block].width + column;
            work.next = next + column * work.rows;
            run_panel(kernels, columns, work);
            if (kernels->small_is_out)
                work.out += columns * work.stride;
            else
                work.in += columns * work.stride;
        }
    }
}

static int64_t chunk_rows(int64_t rows_left, int width)
{
    int64_t rows = rows_left * width < CHUNK_VALUES ? rows_left : CHUNK_VALUES / width;
    return rows < PAIR_ROWS ? rows : rows - rows % PAIR_ROWS;
}

void WEIR_PER_ISA(weir_gram)(const weir_gram *gram, void *stream)
{
    (void)stream;
    panel work = {.out = gram->result, .stride = gram->w.width};
    for (int64_t row = 0; row < gram->rows; row += work.rows) {
        work.rows = chunk_rows(gram->rows - row, gram->w.width);
        work.in = gram->w.data + row * work.stride;
        sweep_basis(&gram_kernels, gram->v, gram->count, row, work);
    }
}

void WEIR_PER_ISA(weir_gemm)(const weir_gemm *gemm, void *stream)
{
    (void)stream;
    panel work = {.in = gemm->c, .stride = gemm->width, .alpha = gemm->alpha};
    for (int64_t row = 0; row < gemm->rows; row += work.rows) {
        work.rows = chunk_rows(gemm->rows - row, gemm->width);
        work.out = gemm->y + row * work.stride;
        size_t bytes = (size_t)(work.rows * work.stride) * sizeof(double);
        if (!gemm->w)
            memset(work.out, 0, bytes);
        else if (gemm->w != gemm->y)
            memcpy(work.out, gemm->w + row * work.stride, bytes);
        sweep_basis(&gemm_kernels, gemm->v, gemm->count, row, work);
    }
}
