/* Preloaded into the ranks under ASan, so that Open MPI's own leaks can be told from Weir's without
 * the slow unwinder, which adds seconds to every start. leaks.supp names the rest. */
#include <mpi.h>

void __lsan_disable(void);
void __lsan_enable(void);

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    __lsan_disable();
    int outcome = PMPI_Init_thread(argc, argv, required, provided);
    __lsan_enable();
    return outcome;
}

int MPI_Init(int *argc, char ***argv)
{
    int provided = 0;
    return MPI_Init_thread(argc, argv, MPI_THREAD_SINGLE, &provided);
}

int MPI_Finalize(void)
{
    __lsan_disable();
    int outcome = PMPI_Finalize();
    __lsan_enable();
    return outcome;
}

/* Its components stay loaded, so that their frames have names. */
int dlclose(void *library)
{
    (void)library;
    return 0;
}
