/* Gram matrices and products with a tall basis. Both take a few columns of the basis, a panel, at a
 * time, against one strip of the other vectors, so that the small matrix stays in registers. */
#include "kernels/cpu/cpu.h"
#include "kernels/cpu/strip.h"

#include <string.h>

enum {
    PANEL_COLUMNS = 4,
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
} panel;

typedef void panel_kernel(int columns, const panel *work);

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
    int together = 4 * chains <= CHAINS ? 4 : 2 * chains <= CHAINS ? 2 : 1;
    strip sums[CHAINS] = {0};
    int64_t row = 0;
    for (; row + together <= work.rows; row += together) {
        UNROLLED
        for (int64_t i = 0; i < together; i++)
            gram_row(columns, width, &work, row + i, &sums[i * columns]);
    }
    for (; row < work.rows; row++)
        gram_row(columns, width, &work, row, sums);
    UNROLLED
    for (int i = 0; i < together * columns; i++)
        strip_add_to(width, work.out + i % columns * work.stride, 1.0, &sums[i]);
}

SPECIALISED void gemm_panel(int columns, int width, panel work)
{
    strip factors[PANEL_COLUMNS] = {0};
    UNROLLED
    for (int i = 0; i < columns; i++) {
        strip c = strip_load(width, work.in + i * work.stride);
        strip_add(width, &factors[i], work.alpha, &c);
    }
    for (int64_t row = 0; row < work.rows; row++) {
        strip sum = strip_load(width, work.out + row * work.stride);
        UNROLLED
        for (int i = 0; i < columns; i++)
            strip_add(width, &sum, work.basis[row * work.basis_stride + i], &factors[i]);
        strip_store(width, work.out + row * work.stride, &sum);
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
static panel_kernel *const gram_kernels[] = {FOR_STRIP_WIDTHS(LIST_GRAM)};
static panel_kernel *const gemm_kernels[] = {FOR_STRIP_WIDTHS(LIST_GEMM)};

static void run_strips(panel_kernel *const *kernels, int columns, panel work)
{
    for (int left = (int)work.stride; left > 0;) {
        int width = strip_width(left);
        kernels[width](columns, &work);
        work.in += width;
        work.out += width;
        left -= width;
    }
}

/* Runs each panel of the basis on `work.rows` rows from `first_row`. */
static void sweep_basis(panel_kernel *const *kernels, const weir_columns *v, int count,
                        int64_t first_row, panel work)
{
    for (int block = 0; block < count; block++) {
        work.basis_stride = v[block].width;
        for (int column = 0; column < v[block].width; column += PANEL_COLUMNS) {
            int left = v[block].width - column;
            int columns = left < PANEL_COLUMNS ? left : PANEL_COLUMNS;
            work.basis = v[block].data + first_row * v[block].width + column;
            run_strips(kernels, columns, work);
            if (kernels == gram_kernels)
                work.out += columns * work.stride;
            else
                work.in += columns * work.stride;
        }
    }
}

static int64_t chunk_rows(int64_t rows_left, int width)
{
    return rows_left * width < CHUNK_VALUES ? rows_left : CHUNK_VALUES / width;
}

void WEIR_PER_ISA(weir_gram)(const weir_gram *gram, void *stream)
{
    (void)stream;
    panel work = {.out = gram->result, .stride = gram->w.width};
    for (int64_t row = 0; row < gram->rows; row += work.rows) {
        work.rows = chunk_rows(gram->rows - row, gram->w.width);
        work.in = gram->w.data + row * work.stride;
        sweep_basis(gram_kernels, gram->v, gram->count, row, work);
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
        sweep_basis(gemm_kernels, gemm->v, gemm->count, row, work);
    }
}
